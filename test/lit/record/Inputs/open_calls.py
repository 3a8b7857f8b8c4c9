"""Usage: open_calls.py PROGRAM. Its function `works` runs for 0.2 s and never returns."""

import json
import subprocess
import sys
import time

OWN = "^(main|prepare|works|sleeps|spins)$"


def run(*words):
    return subprocess.run(["xgraph", *words], capture_output=True, text=True, check=True)


def record(*words, options=()):
    """Returns how long it took."""
    began = time.monotonic()
    subprocess.run(["xgraph", "record", "--only", OWN, *options, "--", sys.argv[1], *words], check=False)
    return time.monotonic() - began


def load(*words):
    profile = json.loads(run(*words, "-f", "json").stdout)
    return {row["name"]: row for row in profile["functions"]}, profile["ticks_per_second"]


def check_work(*words):
    rows, rate = load("trace.xray", "--strict", *words)
    works = rows["works"]
    assert (works["count"], works["open"]) == (0, 1), works
    assert not {"min", "med", "max", "sum", "histogram"} & works.keys(), works
    assert works["self"] == works["total"] > 0.1 * rate, works
    return rows, rate


for ending in ("exit", "_exit", "abort", "kill", "exec", "pthread_exit", "fork"):
    took = record(ending)
    rows, rate = check_work("--clock", "wall")
    # After these, something else goes on for a second.
    after = 0.9 if ending in ("exec", "pthread_exit", "fork") else 0
    assert rows["works"]["total"] / rate < took - after, (ending, rows, took)
    if ending != "pthread_exit":
        assert rows["main"]["total"] >= rows["works"]["total"], (ending, rows)

for ending in ("exit", "kill"):
    record(ending, "with other threads")
    rows, rate = check_work()
    assert rows["sleeps"]["blocked"] > 0.75 * rows["sleeps"]["self"] > 0.1 * rate, rows
    assert rows["spins"]["self"] - rows["spins"]["blocked"] > 0.1 * rate, rows
    rows, _ = load("trace.xray", "--clock", "cpu")
    assert rows["sleeps"].get("self", 0) < 0.25 * rows["works"]["self"], rows

record("exit", options=("--min-duration", "10ms"))
check_work()

record("exit")
rows, rate = check_work()
work, whole = rows["works"]["self"], rows["main"]["total"]
assert whole == sum(row["self"] for row in rows.values())
said = run("trace.xray").stderr
assert "2 open calls lasted until" in said and "frame" not in said, said
assert "self" not in load("trace.xray", "--raw")[0]["works"]

assert load("trace.xray", "--hide", "works")[0]["main"]["self"] == rows["main"]["self"] + work
assert load("trace.xray", "--depth", "1")[0]["main"]["self"] == whole
assert load("trace.xray", "--focus", "works")[0]["main"]["total"] == work
assert load("trace.xray", "--ignore", "works")[0]["main"]["total"] == whole - work
assert load("trace.xray", "--time", "..1000s")[0]["works"]["self"] == work
assert "self" not in load("trace.xray", "--time", "50ms..")[0]["main"]

run("trace.xray", "-o", "saved.json")
assert load("saved.json", "--strict")[0]["works"]["self"] == work
assert load("saved.json", "trace.xray", "--strict")[0]["works"]["total"] == 2 * work
assert load("trace.xray", "trace.xray", "--strict")[0]["works"]["total"] == 2 * work

top = json.loads(run("top", "trace.xray", "-f", "json").stdout)["rows"][0]
assert top["name"] == "works" and abs(top["value"] - work / rate) < 1e-6, top
account = run("account", "trace.xray", "--sort=self", "--sortorder=dsc", "--top=1").stdout
assert account.split()[-1] == "works", account
assert "works" in run("table", "trace.xray", "saved.json").stdout
folded = dict(line.split() for line in run("stack", "trace.xray", "-f", "folded").stdout.splitlines())
assert abs(int(folded["main;works"]) - work / rate * 1e9) < 2, folded
assert "works" in run("trace.xray", "-f", "flamegraph").stdout
assert f"\n0 {round(whole / rate * 1e9)}"[:-2] in run("trace.xray", "-f", "callgrind").stdout
events = json.loads(run("convert", "trace.xray", "-f", "trace_event").stdout)["traceEvents"]
begin, end = (event for event in events if event["name"] == "works")
assert end["args"] == {"open": True} and end["ts"] - begin["ts"] >= work / rate * 1e6

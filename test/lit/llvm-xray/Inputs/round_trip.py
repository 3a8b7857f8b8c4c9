"""Converts traces to every format, and checks that each gives the same profile again."""

import json
import subprocess
import sys
from decimal import Decimal


def xgraph(*words, data=None):
    command = ["xgraph", "-q", *words]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def rows(profile, timed):
    def kept(row):
        counts = ("id", "name", "caller", "callee", "count", "open")
        row.pop("guessed", None)  # trace events give unwound frames an ordinary end
        return row if timed else {key: row[key] for key in counts if key in row}

    table = [kept(row) for row in profile["functions"] + profile["edges"]]
    return profile["ticks_per_second"], table


def check_nesting(text, profile):
    stacks, clocks = {}, {}
    for event in json.loads(text, parse_float=Decimal)["traceEvents"]:
        thread = event["pid"], event["tid"]
        assert event["ts"] >= clocks.get(thread, 0), event
        clocks[thread] = event["ts"]
        if event["ph"] == "B":
            stacks.setdefault(thread, []).append(event["name"])
        else:
            assert stacks[thread].pop() == event["name"], event
    assert sum(map(len, stacks.values())) == profile["anomalies"]["open"]


for path in sys.argv[1:]:
    original = json.loads(xgraph(path, "-f", "json"))
    for form in ("raw", "yaml", "trace_event"):
        converted = xgraph("convert", path, "-f", form)
        again = json.loads(xgraph("-", "-f", "json", data=converted))
        # Trace events go on from where the clock was, which lengthens the calls around a step.
        timed = form != "trace_event" or not original["anomalies"]["clock_steps"]
        assert rows(again, timed) == rows(original, timed), (path, form)
        if form == "trace_event":
            check_nesting(converted, original)

"""Checks that pprof and callgrind_annotate show the numbers of xgraph's own profile."""

import json
import re
import subprocess
import sys


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not done.stderr, done.stderr
    return done.stdout


def expected(key):
    return {row["name"]: row[key] for row in functions if row.get(key)}


def pprof(column, *flags):
    text = output("go", "tool", "pprof", "-top", "-nodefraction=0", *flags, "./run.pb.gz")
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$", text, re.MULTILINE)
    return {row[2]: int(row[column]) for row in rows if int(row[column])}


def callgrind(*flags):
    text = output("callgrind_annotate", "--threshold=100", *flags, "run.callgrind")
    total = re.search(r"([\d,]+) .*PROGRAM TOTALS", text)[1]
    assert int(total.replace(",", "")) == sum(expected("self").values())
    rows = re.findall(r"^ *([1-9][\d,]*) \(.*?%\) +\?\?\?:(.*)$", text, re.MULTILINE)
    return {name: int(cost.replace(",", "")) for cost, name in rows if name != "(root)"}


for folder in sys.argv[1:]:
    xgraph = ["xgraph", "-q", f"{folder}/basic.xray", "-m", f"{folder}/map.yaml"]
    profile = json.loads(output(*xgraph, "-f", "json"))
    functions = profile["functions"]
    output(*xgraph, "-o", "run.pb.gz")
    output(*xgraph, "-o", "run.callgrind")
    assert pprof(0, "-unit=ns") == expected("self"), folder
    assert pprof(0, "-sample_index=calls") == expected("count"), folder
    assert callgrind() == expected("self"), folder
    if not profile["anomalies"]["open"]:
        assert pprof(1, "-unit=ns") == expected("total"), folder
        assert callgrind("--inclusive=yes") == expected("total"), folder

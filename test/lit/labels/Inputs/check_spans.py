"""Usage: check_spans.py JOBS < what pool printed. Holds trace.xray to the program's own clock."""

import json
import subprocess
import sys
from typing import Any


def ask(*words: str) -> Any:
    return json.loads(subprocess.check_output(["xgraph", *words, "trace.xray", "-q", "-f", "json", "--clock", "wall"]))


own_median, own_p99 = map(int, sys.stdin.read().split())
profile = ask("graph")
rows = {function["name"]: function for function in profile["functions"]}
job, nanoseconds = rows["job"], 1e9 / profile["ticks_per_second"]
assert job["span"] and job["count"] == rows["run"]["count"] == int(sys.argv[1]), job
# On a busy machine a thread can lose the processor between its own look at the clock and ours.
assert abs(job["med"] * nanoseconds - own_median) < 0.1 * own_median + 1e6, (job, own_median)
assert abs(job["p99"] * nanoseconds - own_p99) < 0.1 * own_p99 + 1e7, (job, own_p99)
assert job["sum"] == job["total"] + job["queued"], job
assert job["total"] - job["self"] == rows["run"]["total"] <= rows["work"]["total"], job

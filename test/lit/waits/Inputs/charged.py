"""Usage: charged.py CASE SECONDS. Checks trace.xray against what charged.c measured."""

import json
import subprocess
import sys


def seconds(function: str, figure: str, clock: str = "own") -> float:
    command = ["xgraph", "trace.xray", "-f", "json", "--clock", clock]
    profile = json.loads(subprocess.check_output(command))
    (row,) = (row for row in profile["functions"] if row["name"] == function)
    result: float = row[figure] / profile["ticks_per_second"]
    print(function, figure, clock, result, "against", truth)
    return result


case, truth = sys.argv[1], float(sys.argv[2])
if case == "crowded":
    assert 0.11 < seconds("plain", "total") < 0.13
    assert seconds("plain", "blocked") < 0.002
    # It is preempted for at least 0.1 s.
    assert 0.11 < seconds("after_sleep", "total") < 0.12 + truth + 0.04
elif case in ("short", "yield"):
    assert 0.93 * truth < seconds("compute", "total", "cpu") < 1.07 * truth
    assert seconds("compute", "blocked") < 0.05 * truth
elif case == "wall":
    assert 0.85 * truth < seconds("job", "total", "wall") < 1.01 * truth
else:
    assert seconds("load", "total") < truth + 0.002

"""Usage: shares.py CASE. Checks trace.xray of shares.c."""

import json
import subprocess
import sys

profile = json.loads(subprocess.check_output(["xgraph", "trace.xray", "-f", "json"]))
rows = {row["name"]: row for row in profile["functions"]}
heavy, light, both = rows["heavy"], rows["light"], rows["both"]
print(profile["recording"], heavy, light, both, rows["batch"], sep="\n")
if sys.argv[1] == "shares":
    assert not any(row["timed"] for row in (heavy, light, both))
    # A timer on a busy machine gives few samples.
    tolerance = 0.08 + 2.5 / both["samples"] ** 0.5
    assert abs(heavy["self"] / (heavy["self"] + light["self"]) - 0.75) < tolerance
    assert both["total"] > 0.99 * (heavy["total"] + light["total"])
    assert rows["batch"]["self"] < (0.1 + tolerance) * rows["batch"]["total"]
else:
    # Eight of its calls take 20 ms.
    tail = ["xgraph", "tail", "trace.xray", "--function", "light", "--above", "15ms", "-f", "json"]
    assert json.loads(subprocess.check_output(tail))["slow"]["count"] >= 4
    assert heavy["timed"] is False
    if sys.argv[1] == "sleeps":
        assert light["blocked"] > 0.12 * profile["ticks_per_second"]

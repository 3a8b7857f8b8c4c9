"""Usage: samples.py SAMPLER FUNCTION [CALLER]. Checks that the counted FUNCTION has samples from
SAMPLER, and that they count for CALLER too. With `none`, checks that it lacks most of its time."""

import json
import subprocess
import sys

profile = json.loads(subprocess.check_output(["xgraph", "trace.xray", "-f", "json"]))
rows = {row["name"]: row for row in profile["functions"]}
sampler, counted = sys.argv[1], rows[sys.argv[2]]
print(profile["recording"], counted)
assert counted["timed"] is False
if sampler == "none":
    assert counted["total"] < 0.5 * rows["work"]["total"]
else:
    assert profile["recording"]["sampler"] == sampler
    assert counted["samples"] >= 3
for caller in sys.argv[3:]:
    assert rows[caller]["total"] > 0.02 * profile["ticks_per_second"]
    assert rows["work"]["self"] < 0.6 * rows["work"]["total"]

"""Usage: slept_in.py FUNCTION. Succeeds if trace.xray has its usleep blocked for over 10 ms."""

import json
import subprocess
import sys

words = ["xgraph", "trace.xray", "--focus", f"^{sys.argv[1]}$", "-f", "json"]
profile = json.loads(subprocess.check_output(words))
blocked = sum(row.get("blocked", 0) for row in profile["functions"] if row["name"] == "usleep")
sys.exit(blocked < profile["ticks_per_second"] / 100)

"""Usage: slept_in.py FUNCTION. Succeeds if trace.xray has it blocked for over 10 ms."""

import json
import subprocess
import sys

profile = json.loads(subprocess.check_output(["xgraph", "trace.xray", "-f", "json"]))
rows = {row["id"]: row for row in profile["functions"]}
own = {number for number, row in rows.items() if row["name"] == sys.argv[1]}
beneath = {edge["callee"] for edge in profile["edges"] if edge["caller"] in own}
own |= {number for number in beneath if rows[number]["name"] == "usleep"}
sys.exit(sum(rows[number].get("blocked", 0) for number in own) < profile["ticks_per_second"] / 100)

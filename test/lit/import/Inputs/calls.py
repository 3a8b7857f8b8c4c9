"""Prints the edges of a JSON profile, then its anomalies."""

import json
import sys

profile = json.load(sys.stdin)
names = {0: "root"} | {row["id"]: row["name"] for row in profile["functions"]}
for row in sorted(profile["functions"], key=lambda row: row["name"]):
    print(f"{row['name']}: count={row['count']} sum={row.get('sum')}")
edges = [(names[row["caller"]], names[row["callee"]], row) for row in profile["edges"]]
for caller, callee, row in sorted(edges, key=lambda edge: edge[:2]):
    print(f"{caller} -> {callee}: count={row['count']} open={row['open']} sum={row.get('sum')}")
print("anomalies:", *(f"{key}={count}" for key, count in profile["anomalies"].items() if count))

"""Prints the edges of a saved profile on standard input, with their total in nanoseconds."""

import json
import sys

profile = json.load(sys.stdin)
names = {function["id"]: function["name"] for function in profile["functions"]}
for line in sorted(
    f"{names.get(edge['caller'], '(root)')} -> {names[edge['callee']]}: {edge['total']}"
    for edge in profile["edges"]
):
    print(line)

"""Usage: numbered.py PATTERN MICROSECONDS...

Writes a profile with a function for each time, named by the pattern and its position.
"""

import json
import sys

functions = [{"id": 1, "name": "main", "count": 1, "self": 10**7}]
edges = [{"caller": 0, "callee": 1, "count": 1, "self": 10**7}]
for position, time in enumerate(sys.argv[2:]):
    name = sys.argv[1].replace("N", str(position + 1)).replace("M", str(position - 1) if position else "")
    functions.append({"id": position + 2, "name": name, "count": 100, "self": 100000 * int(time)})
    edges.append({"caller": 1, "callee": position + 2, "count": 100, "self": functions[-1]["self"]})
json.dump({"format": "xgraph-profile", "version": 1, "ticks_per_second": 10**9, "functions": functions, "edges": edges}, sys.stdout)

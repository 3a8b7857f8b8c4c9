"""Prints the profile of four threads, of which three wait while one works for ARGUMENT ms."""

import json
import sys

held = int(sys.argv[1]) * 10**6
functions = [
    {"id": 1, "name": "hold", "count": 100, "self": held, "total": held},
    {"id": 2, "name": "wait", "count": 100, "self": 3 * held, "total": 3 * held, "blocked": 3 * held},
]
about = {"format": "xgraph-profile", "version": 1, "ticks_per_second": 10**9, "threads": 4}
json.dump(about | {"recording": {"clock": "own"}, "functions": functions}, sys.stdout)

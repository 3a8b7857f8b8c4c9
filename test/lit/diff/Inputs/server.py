"""Usage: server.py SLEEP RUN

Writes the profile of a program whose main joins two workers, which sleep for that many milliseconds in all.
"""

import json
import random
import sys

dice, sleep = random.Random(" ".join(sys.argv[1:])), int(sys.argv[1]) * 10**6


def function(id_, name, count, running, blocked, callees=0):
    self = int((running + blocked) * dice.uniform(0.99, 1.01))
    times = {"self": self, "sum": self + callees, "total": self + callees, "blocked": self * blocked // (running + blocked)}
    return {"id": id_, "name": name, "count": count, **times}


sync = function(3, "disk_sync", 50, 10**5, sleep)
worker = function(2, "worker", 2, 20 * 10**6, 0, sync["total"])
functions = [function(1, "main", 1, 10**5, worker["total"] // 2), worker, sync]
edges = [{**each, "caller": caller, "callee": each["id"]} for caller, each in zip((0, 0, 2), functions)]
profile = {"format": "xgraph-profile", "version": 1, "ticks_per_second": 10**9, "threads": 3}
json.dump(profile | {"recording": {"clock": "own"}, "functions": functions, "edges": edges}, sys.stdout)

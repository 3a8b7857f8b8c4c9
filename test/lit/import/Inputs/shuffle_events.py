"""Random call trees, full of ties in time, give the same stacks in any order of their events."""

import json
import random
import subprocess
from collections import Counter
from itertools import pairwise


def grow(rng, path, start, end, events, selves, repeats):
    name = path[-1]
    if rng.random() < 0.2:
        events.append({"ph": "X", "name": name, "ts": start, "dur": end - start})
    else:
        events.append({"ph": "B", "name": name, "ts": start})
        events.append({"ph": "E", "name": name, "ts": end})
    selves[";".join(path)] += (end - start) * 1000
    cuts = sorted({start, end, *(rng.randint(start, end) for _ in range(3))})
    # A callee as long as its caller could as well be the caller.
    for begin, finish in pairwise(cuts) if len(cuts) > 2 and len(path) < 5 else []:
        if rng.random() < 0.8:
            selves[";".join(path)] -= (finish - begin) * 1000
            callee = f"f{len(path)}_{rng.randint(0, 1) if repeats else len(events)}"
            grow(rng, [*path, callee], begin, finish, events, selves, repeats)


for seed in range(40):
    rng = random.Random(seed)
    events, selves = [], Counter()
    by_time = seed % 2 == 0
    grow(rng, ["main"], 0, 40, events, selves, repeats=not by_time)
    rng.shuffle(events)
    if by_time:
        events.sort(key=lambda event: event["ts"])
    text = json.dumps([{**event, "pid": 1, "tid": 1} for event in events])
    run = subprocess.run(
        ["xgraph", "stack", "-", "-f", "folded", "--strict"],
        input=text, capture_output=True, text=True, check=True,
    )
    found = {stack: int(weight) for stack, weight in map(str.split, run.stdout.splitlines())}
    assert +Counter(found) == +selves, (seed, text)

"""Random call trees give the same profile as B and E, as X, and mixed, in any order."""

import json
import random
import subprocess


def grow(rng, thread, start, depth, spans):
    """Adds a call and its callees, which may start or end with it, and returns its end."""
    span = {"name": f"f{rng.randrange(6)}", "pid": 1, "tid": thread, "ts": start}
    spans.append(span)
    end = start
    for _ in range(rng.randrange(4) if depth < 5 else 0):
        end = grow(rng, thread, end + rng.randrange(2), depth + 1, spans)
    ends_with_callee = end > start and spans[spans.index(span) + 1]["ts"] > start
    span["dur"] = end - start + (0 if ends_with_callee else 1)
    return start + span["dur"]


def pairs(spans):
    marks = [((s["ts"], 1, -s["dur"]), {**s, "ph": "B"}) for s in spans]
    for s in spans:
        end = s["ts"] + s["dur"]
        marks.append(((end, 0, s["dur"]), {"ph": "E", "pid": 1, "tid": s["tid"], "ts": end}))
    return [event for _, event in sorted(marks, key=lambda mark: mark[0])]


def stacks(events):
    command = ["xgraph", "--strict", "-", "-f", "folded"]
    return subprocess.check_output(command, input=json.dumps(events).encode())


for seed in range(8):
    rng = random.Random(seed)
    spans = []
    for thread in range(3):
        time = -20
        for _ in range(4):
            time = grow(rng, thread, time, 0, spans)
    expected = stacks(pairs(spans))
    assert expected.count(b"\n") > 10, seed
    rng.shuffle(spans)
    whole = [{**span, "ph": "X"} for span in spans]
    assert stacks(whole) == expected, seed
    assert stacks(whole[::2] + pairs(spans[1::2])) == expected, seed

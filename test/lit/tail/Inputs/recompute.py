"""Usage: recompute.py BASIC_LOG TAIL_JSON. Works the answer out again, keeping every call."""

import json
import math
import struct
import sys
from collections import Counter


def calls_of(path, function):
    """The duration, self times and call counts of each ended call, with all that is beneath it."""
    stacks, found = {}, []
    with open(path, "rb") as log:
        records = struct.iter_unpack("<HBBiQII8x", log.read()[32:])
    for record_type, _, kind, number, clock, thread, _ in records:
        if record_type != 0:
            continue
        stack = stacks.setdefault(thread, [])
        if kind in (0, 3):
            stack.append({"id": number, "start": clock, "inner": 0, "beneath": []})
            continue
        closing = any(frame["id"] == number for frame in stack)
        while closing:
            frame = stack.pop()
            closing = frame["id"] != number
            duration = max(clock - frame["start"], 0)
            if frame["id"] == function:
                found.append(summary(function, duration, frame["beneath"]))
            if stack:
                stack[-1]["inner"] += duration
                stack[-1]["beneath"] += frame["beneath"]
                stack[-1]["beneath"].append(
                    (frame["id"], max(duration - frame["inner"], 0))
                )
    return sorted(found, key=lambda call: call[0])


def summary(function, duration, beneath):
    own, counts = Counter(), Counter([function])
    for number, ticks in beneath:
        own[number] += ticks
        counts[number] += 1
    own[function] += duration - sum(own.values())
    return duration, own, counts


def mean(values):
    return sum(values) / len(values)


def expect(what, found, wanted):
    if not math.isclose(found, wanted, rel_tol=1e-9, abs_tol=1e-6):
        sys.exit(f"{what}: xgraph says {found}, but it is {wanted}")


def main():
    with open(sys.argv[2]) as file:
        answer = json.load(file)
    calls = calls_of(sys.argv[1], answer["function"]["id"])
    p25, p50, p75, p99 = (calls[len(calls) * p // 100][0] for p in (25, 50, 75, 99))
    slow = [call for call in calls if call[0] >= p99 and call[0] > p50]
    typical = [call for call in calls if p25 <= call[0] <= p75 and call[0] < slow[0][0]]
    expect("slow calls", answer["slow"]["count"], len(slow))
    expect("typical calls", answer["typical"]["count"], len(typical))
    gap = mean([call[0] for call in slow]) - mean([call[0] for call in typical])
    expect("gap", answer["gap"], gap)
    expect("all excesses", sum(cause["excess"] for cause in answer["causes"]), gap)
    expect(
        "causes",
        len(answer["causes"]),
        len({n for call in slow + typical for n in call[2]}),
    )
    for cause in answer["causes"]:
        number, name = cause["id"], cause["name"]
        usual = mean([call[1][number] for call in typical])
        excess = mean([call[1][number] for call in slow]) - usual
        expect(name, cause["excess"], excess)
        expect(name, cause["slow"]["calls"], mean([call[2][number] for call in slow]))
        expect(
            name, cause["typical"]["calls"], mean([call[2][number] for call in typical])
        )
        affected = [
            call for call in slow if 2 * (call[1][number] - usual) >= excess > 0
        ]
        expect(name, cause.get("affected_count", 0), len(affected))
    for listed, call in zip(answer["slowest"], reversed(slow)):
        expect("a slowest call", listed["duration"], call[0])
    print(
        f"agrees: {len(slow)} slow, {len(typical)} typical, {len(answer['causes'])} causes"
    )


main()

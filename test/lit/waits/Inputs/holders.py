"""Usage: holders.py CASE. Checks trace.xray of holders.c."""

import os
import sys
from collections import Counter

import details

log = details.read()
if sys.argv[1] == "kinds":
    longest = {wait.function: wait for wait in sorted(log.blocked, key=lambda wait: wait.length)}
    subjects = {"pipe": "pipe:[", "file": os.path.realpath("locked"), "child": "pipe:[", "helper": "0x"}
    subjects |= {"room": "pipe:[", "poll": "pipe:[", "epoll": "eventfd"}
    calls = {"pipe": "read", "eventfd": "read", "child": "read", "file": "flock", "room": "write", "poll": "poll", "epoll": "epoll_wait"}
    for name in ("table", "changed", "tokens", "word", "pipe", "eventfd", "room", "poll", "epoll", "file", "child", "helper"):
        wait = longest[f"await_{name}"]
        holder = log.holder(wait)
        print(wait, holder)
        assert wait.call == calls.get(name, "futex") and wait.on.startswith(subjects.get(name, name))
        assert (holder and log.names[holder.thread]) == (None if name in ("file", "child") else "helper")
        assert not holder or holder.function == ("" if name == "helper" else f"release_{name}")
else:
    with open("truth") as truth:
        holds = [(int(row[0]), int(row[1]), int(row[2]), int(row[3]), row[4]) for row in map(str.split, truth)]
    # A hold goes on into the call that unlocks, which only the next hold's start bounds.
    holds.sort()
    holds = [(*own[:2], after[1] if after[0] == own[0] else 1 << 64, *own[3:]) for own, after in zip(holds, [*holds[1:], (-1,)], strict=True)]
    verdicts: Counter[str] = Counter()
    for wait in log.blocked:
        if wait.length < log.rate / 10000 or not wait.function.startswith("hold_") or wait.call != "futex":
            continue
        lock, holder = int(wait.on.removeprefix("locks") or "0", 16) // 40, log.holder(wait)
        end = wait.start + wait.length
        held = {(thread, name) for each, start, stop, thread, name in holds if each == lock and start < end and stop > wait.start - log.rate / 20000}
        verdicts["nobody" if not holder else "right" if (holder.thread, holder.function) in held else "wrong"] += 1
    unexplained = sum(not wait.call and wait.length > log.rate / 10000 for wait in log.blocked)
    print(verdicts, unexplained)
    # On crowded cores, a thread that is preempted between unlocking and waking is named too.
    crowded = os.getloadavg()[0] > len(os.sched_getaffinity(0))
    assert verdicts["right"] > 50 and verdicts["wrong"] <= (0.03 if crowded else 0.01) * verdicts.total()
    assert verdicts["nobody"] + unexplained <= 0.05 * verdicts.total()

"""With a sample for every period, counting must give the very numbers that timing gives."""

import random

from marked_log import PREEMPTED
from simulated import Recorder, Wait, as_json, rows, xgraph

COUNTED = ["lookup", "hash", "copy", "walk", "leaf"]


def program(seed):
    dice = random.Random(seed)

    def work():
        return 100 * dice.randint(1, 4)

    def walk(depth):
        return ("walk", [work(), walk(depth - 1) if depth else ("leaf", [work()])])

    def lookup():
        steps = [work(), ("hash", [work()])]
        if dice.random() < 0.1:
            steps.append(("refill", [work(), ("copy", [work()]), Wait(700), lookup()]))
        return ("lookup", steps + [Wait(300), Wait(500, PREEMPTED)] * (dice.random() < 0.05))

    def handle():
        steps = [lookup() for _ in range(dice.randint(1, 3))]
        return ("handle", [work(), *steps, walk(dice.randint(0, 3)), ("copy", [work()])])

    return [("main", [work(), *(handle() for _ in range(150)), ("idle_scan", [lookup()])])]


def record(path, **how):
    return Recorder(**how).add_thread(1, program(1)).add_thread(2, program(2)).save(path)


def compare(options, keys, counted, only=None):
    expected, found = (rows(as_json(*trace, *options)) for trace in (TIMED, counted))
    for name in only or expected.keys() | found.keys():
        for key in keys:
            assert expected[name].get(key) == found[name].get(key), (options, name, key)


TIMED = record("timed.xray")
SINGLY = record("singly.xray", counted=COUNTED)
BATCHED = record("batched.xray", counted=COUNTED, batch=7)
TIMES = ["self", "total", "sum", "blocked", "preempted"]

for options in (
    [],
    ["--clock", "wall"],
    ["--clock", "cpu"],
    ["--thread", "2"],
    ["--hide", "lookup"],
    ["--hide", "handle|hash"],
    ["--ignore", "lookup"],
    ["--ignore", "refill|leaf"],
    ["--depth", "2"],
):
    compare(options, TIMES + ["count"], SINGLY)
compare([], TIMES + ["count"], BATCHED)
# A caller of the focus has no count, as it is not known which of its calls led there.
compare(["--focus", "hash"], ["self", "total"], SINGLY)
compare(["--focus", "walk"], TIMES + ["count"], SINGLY, ["walk", "leaf", ("walk", "leaf")])
compare(["--focus", "refill"], TIMES + ["count"], SINGLY, ["refill", "copy", "hash"])

for name, row in rows(as_json(*BATCHED)).items():
    timed = (name if isinstance(name, str) else name[1]) not in COUNTED
    assert row.get("timed", True) == timed, name
    assert all((key in row) == timed for key in ("min", "med", "p99", "max", "histogram")), name
    assert ("samples" in row) != timed, name
compare([], ["min", "med", "p99", "max"], BATCHED, ["handle", ("lookup", "refill")])

assert xgraph("stack", *TIMED, "-f", "folded") == xgraph("stack", *BATCHED, "-f", "folded")
by_count = xgraph("stack", *BATCHED, "-f", "folded", "--aggregation-type", "count")
assert sum(int(line.split()[-1]) for line in by_count.splitlines()) == sum(
    row["count"] for row in as_json(*TIMED)["functions"]
)

causes = [
    {cause["name"]: cause for cause in as_json("tail", *trace, "--function", "handle")["causes"]}
    for trace in (TIMED, SINGLY)
]
assert causes[0].keys() == causes[1].keys()
for name, cause in causes[0].items():
    assert all(cause[key] == causes[1][name][key] for key in ("excess", "typical", "slow")), name

for words in (["--hide", "lookup", "-f", "json"], ["-f", "html"]):
    assert xgraph(*BATCHED, *words, "-j", "1") == xgraph(*BATCHED, *words, "-j", "3")

xgraph(*BATCHED, "-o", "saved.json")
assert as_json("saved.json") == as_json(*BATCHED)
xgraph(*TIMED, "-o", "timed.json")
merged, one = rows(as_json("saved.json", "timed.json")), rows(as_json(*TIMED))
assert merged["hash"]["count"] == 2 * one["hash"]["count"] == 2 * merged["hash"]["counted"]
assert merged["hash"]["self"] == 2 * one["hash"]["self"] and "p99" not in merged["hash"]
assert merged["handle"]["max"] == one["handle"]["max"]

"""Records a random program whose every time is known, and checks that xgraph finds them again.

Buffers end at random places, so jumps and waits fall on every kind of boundary.
"""

import json
import random
import subprocess
from collections import Counter, defaultdict

from marked_log import ENTER, EXIT, TAIL_EXIT, Log, Thread

COST, FUNCTIONS, LEFT_OUT = 20, 9, 10


class Program:
    def __init__(self, seed, flushes):
        self.random, self.flushes, self.log = random.Random(seed), flushes, Log()
        self.durations = {clock: defaultdict(list) for clock in ("own", "wall", "cpu")}
        self.waits = {"blocked": Counter(), "preempted": Counter()}
        self.after_jump = False
        for number in (1, 2):
            self.thread, self.now = Thread(self.log, number), 1000
            for _ in range(300):
                self.call(0, 1)
                self.now += 5
            self.thread.flush()

    def record(self, kind, function):
        self.thread.function(kind, function, self.now)
        self.after_jump = kind == TAIL_EXIT
        if self.random.random() < self.flushes:
            self.thread.flush()

    def work(self, function, spent):
        """What a function does between two records."""
        running = self.random.randrange(1, 100)
        blocked = preempted = in_tracer = 0
        if self.random.random() < 0.1 and not self.after_jump:
            blocked, preempted, in_tracer = (self.random.choice([0, 700, 5000]) for _ in range(3))
            self.thread.wait(blocked, preempted, in_tracer)
        self.now += running + blocked + preempted + in_tracer + COST // 2
        spent.update(cpu=running, own=running + blocked, wall=running + blocked + preempted)
        self.waits["blocked"][function] += blocked
        self.waits["preempted"][function] += preempted

    def call(self, caller, depth):
        function, spent = self.random.randrange(1, FUNCTIONS + 1), Counter()
        self.record(ENTER, function)
        for _ in range(self.random.choice([0, 0, 1, 3]) if depth < 9 else 0):
            self.work(function, spent)
            spent.update(self.call(function, depth + 1))
        self.work(function, spent)
        if self.random.random() < 0.1:
            self.record(ENTER, LEFT_OUT)
            self.now += COST
            self.record(EXIT, LEFT_OUT)
        ending = self.random.random()
        if ending < 0.2:
            self.now += COST // 2
            self.record(TAIL_EXIT, function)
            spent.update(self.call(function, depth + 1))
        else:
            self.record(TAIL_EXIT if ending < 0.3 else EXIT, function)
        for clock, ticks in spent.items():
            self.durations[clock][caller, function].append(ticks)
        return spent


def check(program, clock, jobs):
    command = ["xgraph", "truth.xray", "-f", "json", "--clock", clock, "-j", str(jobs)]
    profile = json.loads(subprocess.check_output(command))
    found = {
        (edge["caller"], edge["callee"]): (edge["count"], edge["min"], edge["max"], edge["sum"])
        for edge in profile["edges"]
    }
    true = {
        edge: (len(ticks), min(ticks), max(ticks), sum(ticks))
        for edge, ticks in program.durations[clock].items()
    }
    assert found == true, (clock, jobs, set(found.items()) ^ set(true.items()))
    for kind, ticks in program.waits.items():
        assert {row["id"]: row[kind] for row in profile["functions"]} == ticks, kind
    assert profile["recording"]["clock"] == clock
    assert profile["recording"]["left_out"] == [f"#{LEFT_OUT}"]
    assert not any(profile["anomalies"].values()), profile["anomalies"]


for seed, flushes in enumerate((0, 0.01, 0.3, 1)):
    program = Program(seed, flushes)
    program.log.save("truth.xray", {"overhead_per_call": COST, "left_out": [LEFT_OUT]})
    for clock, jobs in (("own", 1), ("own", 3), ("wall", 2), ("cpu", 2)):
        check(program, clock, jobs)

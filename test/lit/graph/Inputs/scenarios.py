"""Writes NAME.xray and NAME.yaml for a made-up program.

Usage: scenarios.py SCENARIO NAME [SEED]
"""

import random
import sys

import basic_log
from basic_log import ENTER, EXIT


class Trace:
    def __init__(self, rate=10**9):
        self.rate = rate
        self.ids = {}
        self.records = []
        self.now = 1000
        self.thread = 1

    def log(self, kind, name):
        function = self.ids.setdefault(name, len(self.ids) + 1)
        self.records.append(basic_log.record(kind, function, self.now, self.thread))

    def call(self, path, ticks):
        """Calls down a path of functions; the last spends the time."""
        for name in path:
            self.log(ENTER, name)
        self.now += ticks
        for name in reversed(path):
            self.log(EXIT, name)

    def save(self, stem):
        with open(stem + ".xray", "wb") as out:
            out.write(basic_log.header(self.rate))
            out.writelines(self.records)
        basic_log.write_map(stem + ".yaml", self.ids.items())


def small(_):
    trace = Trace()
    trace.log(ENTER, "main")
    for ticks in range(1000, 101000, 1000):
        trace.call(["parse"], ticks)
    trace.call(["save", "sync"], 4_950_000)
    trace.log(EXIT, "main")
    return trace


def no_rate(rng):
    trace = small(rng)
    trace.rate = 0
    return trace


def only_open(_):
    trace = Trace()
    for name in ["main", "loop", "wait"]:
        trace.log(ENTER, name)
        trace.now += 10
    return trace


def rare_slow(_):
    """A hundred functions each cost more than `stall`, whose one call is the slowest by far."""
    trace = Trace()
    trace.log(ENTER, "main")
    for busy in range(100):
        for _ in range(20):
            trace.call([f"busy{busy}"], 10_000 + busy)
    trace.call([f"layer{depth}" for depth in range(70)] + ["stall"], 100_000)
    trace.log(EXIT, "main")
    return trace


def wide(rng):
    trace = Trace()
    trace.log(ENTER, "main")
    for index in range(300):
        name = f"application::handlers::RequestHandler{index}::handle_incoming_request"
        trace.call([name], rng.randint(1000, 9000))
    trace.log(EXIT, "main")
    return trace


def flat(rng):
    """As when a ring buffer has wrapped: nothing has a caller."""
    trace = Trace()
    for index in range(300):
        trace.call([f"a_function_with_a_long_name_{index}"], rng.randint(1000, 9000))
    return trace


def star(rng):
    trace = Trace()
    for index in range(60):
        trace.call(["main", f"f{index}"], rng.randint(1000, 9000))
    return trace


def tangle(rng):
    """Threads that wander through a random call graph, with recursion and calls left open."""
    trace = Trace(rng.choice([10**9, 2_400_000_000, 2_893_421_117, 0]))
    names = [f"module{i % 7}::function{i}" for i in range(rng.randint(5, 150))]
    callees = {name: rng.choices(names, k=rng.randint(1, 6)) for name in names}
    stacks = [[] for _ in range(rng.randint(1, 4))]
    for _ in range(6000):
        trace.thread = rng.randint(1, len(stacks))
        stack = stacks[trace.thread - 1]
        trace.now += 1 + int(rng.lognormvariate(4, 2))
        if stack and rng.random() < 0.35 + len(stack) / 50:
            trace.log(EXIT, stack.pop())
        else:
            stack.append(rng.choice(callees[stack[-1]] if stack else names[:3]))
            trace.log(ENTER, stack[-1])
    return trace


def ramp(_):
    """Durations that walk the whole colour scale, with its stops and the points between them."""
    trace = Trace(2**30)
    for step in range(1, 1025):
        trace.call([f"step{step}"], step * step)
    return trace


if __name__ == "__main__":
    seed = int(sys.argv[3]) if len(sys.argv) > 3 else 1
    globals()[sys.argv[1]](random.Random(seed)).save(sys.argv[2])

"""Records a made-up program as our recorder would, with any of its functions counted.

A call is a name and a list of steps. A step is a call, a number of ticks to run, a Wait or a Release.
"""

import json
import random
import subprocess
from collections import Counter
from typing import NamedTuple

from marked_log import BLOCKED, COUNTED_FRAME, ENTER, EXIT, Log, Thread


class Wait(NamedTuple):
    ticks: int
    kind: int = BLOCKED
    cause: tuple = ()


class Release(NamedTuple):
    key: int


class Recorder:
    """With `jitter`, samples come at random; else there is one for each whole period."""

    def __init__(self, counted=(), period=100, batch=1, jitter=None, libraries=()):
        self.counted, self.period, self.batch = set(counted), period, batch
        self.libraries, self.ids, self.log = set(libraries), {}, Log()
        self.jitter = None if jitter is None else random.Random(jitter)
        self.flushes = random.Random(1)

    def id(self, name):
        return self.ids.setdefault(name, len(self.ids) + 1)

    def next_gap(self):
        return int(self.jitter.expovariate(1 / self.period)) + 1 if self.jitter else self.period

    def run(self, ticks, frames):
        end = self.now + ticks
        while self.due <= end - self.now:
            self.now += self.due
            self.thread.sample(self.now, self.period, frames)
            self.due = self.next_gap()
        self.due -= end - self.now
        self.now = end

    def call(self, caller, frames, name, steps):
        function = self.id(name)
        if name in self.counted:
            self.pending[caller, function] += 1
            if self.pending[caller, function] == self.batch or (caller, function) not in self.seen:
                self.seen.add((caller, function))
                self.thread.count(caller, function, self.pending.pop((caller, function)))
            self.take(function, frames + [function], steps)
            return
        entered = [frame | COUNTED_FRAME for frame in frames] + [function]
        for frame in entered:
            self.thread.function(ENTER, frame, self.now)
        self.take(function, [], steps)
        for frame in reversed(entered):
            self.thread.function(EXIT, frame, self.now)

    def take(self, function, frames, steps):
        for step in steps:
            if isinstance(step, Wait):
                self.thread.timed_wait(step.kind, self.now, step.ticks, frames, step.cause)
                self.now += step.ticks
            elif isinstance(step, Release):
                self.thread.release(self.now, step.key, frames)
            elif isinstance(step, int):
                self.run(step, frames)
            else:
                self.call(function, frames, *step)
            if self.flushes.random() < 0.02:
                self.thread.flush()

    def add_thread(self, number, steps, name=None):
        self.thread, self.now, self.pending = Thread(self.log, number), 1000, Counter()
        self.due, self.seen = self.next_gap(), set()
        self.take(0, [], steps)
        if name:
            self.thread.name(name)
        for (caller, callee), calls in self.pending.items():
            self.thread.count(caller, callee, calls, placed=False)
        self.thread.flush()
        return self

    def save(self, path, **account):
        counted = [self.id(name) for name in sorted(self.counted)]
        self.log.save(path, {"sampler": "perf", "counted": counted, **account})
        functions = [
            {"id": number, "symbol": name}
            | ({"library": True, "module": "libc.so.6"} if name in self.libraries else {})
            for name, number in self.ids.items()
        ]
        names = {"format": "xgraph-names", "version": 1}
        with open(path + ".map", "w") as file:
            json.dump(names | {"objects": [{"number": 0, "functions": functions}]}, file)
        return [path, "-m", path + ".map"]


def xgraph(*words):
    return subprocess.check_output(["xgraph", "-q", *words], text=True)


def as_json(*words):
    return json.loads(xgraph(*words, "-f", "json"))


def rows(profile):
    """Functions by name, and edges by the names of their ends."""
    names = {0: "(root)"} | {row["id"]: row["name"] for row in profile["functions"]}
    return {row["name"]: row for row in profile["functions"]} | {
        (names[row["caller"]], names[row["callee"]]): row for row in profile["edges"]
    }

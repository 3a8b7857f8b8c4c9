"""Usage: scenarios.py NAME [SEED]. Writes NAME.xray, a basic log in nanoseconds, and NAME.yaml."""

import random
import sys
from contextlib import contextmanager

import basic_log


class Log:
    def __init__(self):
        self.ids = {}
        self.records = {}
        self.clocks = {}
        self.thread = 1
        self.ticks_per_second = 10**9

    def work(self, ticks):
        self.clocks[self.thread] = self.clocks.get(self.thread, 10**6) + ticks

    def event(self, kind, name, argument=None):
        self.work(0)
        number = self.ids.setdefault(name, len(self.ids) + 1)
        clock = self.clocks[self.thread]
        record = basic_log.record(kind, number, clock, self.thread, 9)
        if argument is not None:
            record += basic_log.argument(number, argument, self.thread, 9)
        self.records.setdefault(self.thread, []).append(record)

    def enter(self, name, argument=None):
        kind = basic_log.ENTER if argument is None else basic_log.ENTER_WITH_ARGUMENT
        self.event(kind, name, argument)

    @contextmanager
    def call(self, name, own=0, argument=None):
        self.enter(name, argument)
        self.work(own)
        yield
        self.event(basic_log.EXIT, name)

    def leaf(self, name, own, times=1):
        for _ in range(times):
            with self.call(name, own):
                pass

    def save(self, stem):
        """Threads take turns every few records, so that turns fall inside calls."""
        with open(f"{stem}.xray", "wb") as out:
            out.write(basic_log.header(self.ticks_per_second))
            for start in range(0, max(map(len, self.records.values())), 7):
                for records in self.records.values():
                    out.writelines(records[start : start + 7])
        basic_log.write_map(f"{stem}.yaml", self.ids.items())


HOSTILE = '</script><img src=x onerror="window.hacked=1">'


def planted(log, extra=None, parse=1000):
    """A typical request takes 3,000 ns; 1% probe 50 times as often, and another 1% sleep."""
    for request in range(1000):
        log.thread = 1 + request % 4
        with log.call("handle", 100, argument=request):
            log.leaf("parse", parse)
            with log.call("lookup", 100):
                log.leaf("probe", 200, 200 if request % 100 == 17 else 4)
            log.leaf("save", 61000 if request % 100 == 63 else 1000)
            if extra:
                log.leaf(extra, 500)


def hostile(log):
    planted(log, HOSTILE)


def hostile_slower(log):
    planted(log, HOSTILE, parse=2000)


def kinds(log):
    """Ten slow calls of 1,000, with a cause of each kind."""
    for request in range(1000):
        slow = request % 100 == 0
        with log.call("serve", 5100 if slow else 100):
            log.leaf("spike", 90100 if request == 500 else 100)
            log.leaf("both", 500 if slow else 100, 5 if slow else 1)
            log.leaf("refill" if slow else "cached", 3000 if slow else 300)


def recursion(log):
    """Of 1,000 walks, ten go 5 deep and the others call one leaf."""

    def walk(depth):
        with log.call("walk", 10):
            log.leaf("visit", 90)
            if depth > 1:
                walk(depth - 1)

    for i in range(1000):
        walk(5 if i % 100 == 0 else 1)


def small(log):
    log.leaf("steady", 50, 30)
    log.leaf("twice", 10)
    log.leaf("twice", 900)
    for own in (10, 20, 900):
        log.leaf("thrice", own)
    log.leaf("tied", 10, 300)
    log.leaf("tied", 70, 2)
    for name in ("db::get(int)", "db::get(char const*)", "db::Table::put(int)"):
        for own in (1, 2, 30):
            log.leaf(name, own)
    log.enter("thrice")
    log.enter("endless")


def unclocked(log):
    small(log)
    log.ticks_per_second = 0


def flat(log):
    log.leaf("steady", 50, 30)


def deep(log):
    for _ in range(100000):
        log.enter("down")
        log.leaf("step", 1)
    for _ in range(100000):
        log.event(basic_log.EXIT, "down")


def bushy(log):
    """More distinct stacks than a flame graph keeps, and then a phase that must still show."""

    def grow(depth):
        for name in ("left", "right") if depth else ():
            with log.call(name, 1):
                grow(depth - 1)

    grow(18)
    with log.call("late", 100000):
        log.leaf("later", 100000)


def wide(log):
    for i in range(12000):
        log.leaf(f"f{i}", i + 1)


def tangled(log):
    """Recursion, ties, exceptions, clock steps and open calls on several threads."""
    dice = random.Random(int(sys.argv[2]))

    def call(depth):
        name = dice.choice("abcde")
        log.enter(name)
        log.work(dice.choice([0, 5, 5, 5, 7, 20, dice.randrange(400), -3]))
        for _ in range(dice.choice([0, 0, 1, 2, 3]) if depth < 7 else 0):
            call(depth + 1)
        if dice.random() < 0.03:
            log.enter("thrower")
        log.event(basic_log.EXIT, name)

    for log.thread in range(1, 6):
        log.enter("a")
        for _ in range(60):
            call(0)


if __name__ == "__main__":
    made = Log()
    globals()[sys.argv[1]](made)
    made.save(sys.argv[1])

"""Writes NAME.xray and its map for each scene that is named."""

import json
import sys

from marked_log import ENTER, EXIT, Thread
from simulated import Recorder, Wait

US, MS = 1000, 1000000


def scaled(path):
    """Of 100 ms, samples weigh 80: 40 in `leaf`, 20 in `outer`, 20 in the recorder. `over` has 30 ms
    of samples in a call of 10 ms. `again` was timed twice, and counted 98 times."""
    recorder = Recorder(counted=["leaf", "inner"])
    outer, leaf, over, inner, again, holder = map(
        recorder.id, ["outer", "leaf", "over", "inner", "again", "holder"]
    )
    thread = Thread(recorder.log, 1)
    thread.function(ENTER, outer, 0)
    thread.count(outer, leaf, 1000)
    for time in range(80):
        frames = [leaf] if time < 40 else []
        thread.sample(time * MS, MS, frames, time >= 60, (frames or [outer])[0], 16 * (time % 2))
    thread.function(EXIT, outer, 100 * MS)
    thread.function(ENTER, over, 100 * MS)
    thread.count(over, inner, 5)
    for time in range(30):
        thread.sample(100 * MS, MS, [inner])
    thread.function(EXIT, over, 110 * MS)
    thread.function(ENTER, holder, 110 * MS)
    for start, length in ((110 * MS, 3), (111 * MS, 24)):
        thread.function(ENTER, again, start)
        thread.function(EXIT, again, start + length)
    thread.count(holder, again, 98)
    thread.function(EXIT, holder, 120 * MS)
    thread.flush()
    recorder.save(path, clock_step=10, unsampled=[holder])
    with open(path + ".map") as file:
        names = json.load(file)
    names["objects"][0]["functions"][leaf - 1] |= {"file": "/src/a.c", "line": 10}
    names["places"] = [[0, leaf, 11], [16, leaf, 12, 0, 3]]
    names["inlined"] = [{"symbol": "mix", "file": "/src/a.h", "line": 2}]
    with open(path + ".map", "w") as file:
        json.dump(names, file)


def probes(path):
    """Every 50th request calls `probe` 50 times as often, and lasts under one period even so."""

    def request(number):
        return ("handle", [900, *[("probe", [200])] * (200 if number % 50 == 7 else 4)])

    recorder = Recorder(["probe"], period=50 * US, batch=23, jitter=1)
    recorder.add_thread(1, [("main", [request(number) for number in range(10000)])]).save(path)


def blocking(name, ticks):
    return (name, [Wait(ticks)])


LIBC = ["pthread_join", "pthread_cond_wait", "epoll_wait", "usleep", "pthread_mutex_lock", "fsync"]


def threads(path):
    """Only main, the worker between jobs and the event loop are idle."""
    pop = ("pop", [US, blocking("pthread_cond_wait", 20 * MS)])
    waits = [blocking(name, MS) for name in LIBC if name != "epoll_wait"]
    job = ("job", [2 * MS, *waits])
    turn = ("turn", [blocking("epoll_wait", 50 * MS), ("reply", [MS])])
    recorder = Recorder(period=MS, libraries=LIBC)
    recorder.add_thread(1, [("main", [("load", [30 * MS]), blocking("pthread_join", 900 * MS)])])
    recorder.add_thread(2, [("worker", [pop, job] * 10)])
    recorder.add_thread(3, [("loop", [turn] * 10)]).save(path)


def library(path):
    """Slow requests block in a library, which `save` and not `log` calls."""

    def request(number):
        flush = ("fflush", [US, blocking("write", 9 * MS if number % 50 == 7 else US)])
        return ("handle", [US, ("log", [("fflush", [US])]), ("save", [US, flush])])

    recorder = Recorder(period=MS, libraries=["fflush", "write"])
    recorder.add_thread(1, [("main", [request(number) for number in range(200)])]).save(path)


def runs(path):
    """Five runs each of one program timed, counted, counted again, and with `small` slower."""

    def request(small):
        return ("handle", [8 * US, *[("small", [small]), ("tiny", [20])] * 4])

    kinds = {"timed": 2 * US, "counted": 2 * US, "again": 2 * US, "slower": 4 * US}
    for seed, (kind, small) in enumerate(kinds.items()):
        for run in range(5):
            counted = [] if kind == "timed" else ["small", "tiny"]
            recorder = Recorder(counted, period=20 * US, batch=50, jitter=10 * seed + run)
            recorder.add_thread(1, [("main", [request(small)] * 500)]).save(f"{kind}{run}.{path}")


for scene in sys.argv[1:]:
    globals()[scene](scene + ".xray")

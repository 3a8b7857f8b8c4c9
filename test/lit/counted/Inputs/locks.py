"""Writes traces of threads that wait for each other. Each turn takes 100 ms on every thread."""

from simulated import Recorder, Release, Wait

US, MS = 1000, 1000000
INDEX, JOURNAL = 11, 12
LIBC = ["pthread_mutex_lock", "pthread_mutex_unlock", "fdatasync", "epoll_wait"]


def lock(ticks, key, name):
    return ("pthread_mutex_lock", [Wait(ticks, cause=(key, "futex", name))] * (ticks > 0))


def unlock(key):
    return ("db::Mutex::Unlock()", [("pthread_mutex_unlock", [Release(key)])])


def idle(ticks):
    return ("epoll_wait", [Wait(ticks, cause=(0, "epoll_wait", ""))])


def record(path, sync=8 * MS, early=0):
    """`get` waits for `rebuild`, which waits for `flush`, which waits for the disk. Just before
    `get` wakes, `peek` has the lock for a moment. With `early`, `rebuild` takes the lock sooner."""
    held = sync + early
    disk = ("fdatasync", [Wait(sync, cause=(0, "fdatasync", "/data/<b>.log"))])
    flusher = [idle(early + 1), ("flush", [disk, unlock(JOURNAL)]), idle(100 * MS - held - 1)]
    rebuild = ("rebuild", [early, lock(sync + 2, JOURNAL, "0x7f00"), unlock(INDEX)])
    peeker = [idle(held + 5 * US), ("peek", [unlock(INDEX)]), idle(100 * MS - held - 5 * US)]

    def get(ticks):
        return ("handle", [US, ("get", [lock(ticks, INDEX, "_ZN2db5indexE+0x28"), US])])

    server = [get(held + 10 * US), *[get(0)] * 99, idle(100 * MS - held - 210 * US)]
    recorder = Recorder(["db::Mutex::Unlock()", "pthread_mutex_unlock"], MS, libraries=LIBC)
    recorder.add_thread(1, [("serve", server * 5)], "server")
    recorder.add_thread(2, [("janitor", [rebuild, idle(100 * MS - held - 2)] * 5)], "janitor")
    recorder.add_thread(3, [("writer", flusher * 5)])
    recorder.add_thread(4, [("peeker", peeker * 5)])
    for number in range(5, 12):
        recorder.add_thread(number, [("other", [("busy", [3 * MS]), idle(7 * MS)] * 50)])
    recorder.save(path)


record("locks.xray")
record("slow_disk.xray", sync=24 * MS)
record("early.xray", early=16 * MS)

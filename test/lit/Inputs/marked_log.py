"""Writes FDR logs with the marks of our recorder. See docs/formats.md."""

import json
import struct

ENTER, EXIT, TAIL_EXIT = range(3)
COUNTED_FRAME = 1 << 23
BLOCKED, PREEMPTED = range(2)


def metadata(kind, layout, *values):
    return struct.pack("<B" + layout, 2 * kind + 1, *values).ljust(16, b"\0")


def mark(kind, payload):
    return metadata(8, "IIH", len(payload), 0, kind) + payload


def numbers(*values):
    encoded = bytearray()
    for value in values:
        while value >= 0x80:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def text(words):
    return numbers(len(words.encode())) + words.encode()


def place(frames, function=0, offset=0):
    return numbers(function, offset, len(frames), *frames)


class Thread:
    def __init__(self, log, number):
        self.log, self.number = log, number
        self.records, self.start, self.time = [], 0, 0

    def function(self, kind, function, time):
        self.records.append(struct.pack("<II", function << 4 | kind << 1, time - self.time))
        self.time = time

    def wait(self, blocked=0, preempted=0, in_tracer=0):
        self.records.append(mark(0x7801, struct.pack("<3Q", blocked, preempted, in_tracer)))

    def detail(self, kind, fields):
        self.records.append(mark(0x7803, numbers(kind, len(fields)) + fields))

    def count(self, caller, callee, calls, placed=True):
        self.detail(1 if placed else 2, numbers(caller, callee, calls))

    def sample(self, time, weight, frames, in_recorder=False, function=0, offset=0):
        self.detail(3, numbers(time, weight, in_recorder) + place(frames, function, offset))

    def timed_wait(self, kind, start, length, frames=(), cause=None):
        """A cause is a key, a system call and what it was on."""
        more = numbers(cause[0]) + text(cause[1]) + text(cause[2]) if cause else b""
        self.detail(4, numbers(start, length, kind) + place(frames) + more)

    def release(self, time, key, frames=()):
        self.detail(5, numbers(time, key) + place(frames))

    def name(self, name):
        self.detail(6, text(name))

    def stack(self, functions):
        self.records.append(mark(0x7802, struct.pack(f"<{len(functions)}I", *functions)))

    def flush(self):
        self.log.buffers += 1
        opening = [
            metadata(0, "I", self.number),
            metadata(4, "QI", 0, self.log.buffers),
            metadata(9, "I", 1),
            metadata(2, "HQ", 0, self.start),
        ]
        body = b"".join(opening + self.records)
        self.log.parts += [metadata(7, "Q", len(body)), body]
        self.records, self.start = [], self.time


class Log:
    def __init__(self):
        self.parts = [struct.pack("<HHIQ16x", 5, 1, 3, 10**9)]
        self.buffers = 0

    def save(self, path, recording):
        about = Thread(self, 0)
        about.records.append(mark(0x7803, json.dumps(recording).encode()))
        about.flush()
        with open(path, "wb") as file:
            file.writelines(self.parts)

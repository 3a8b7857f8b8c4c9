"""Reads the waits, releases and threads' names of trace.xray, by the format's description."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

WAIT, RELEASE, NAME = 4, 5, 6


@dataclass
class Detail:
    thread: int
    start: int
    length: int
    function: str
    key: int = 0
    call: str = ""
    on: str = ""


@dataclass
class Log:
    rate: int
    blocked: list[Detail] = field(default_factory=list)
    releases: list[Detail] = field(default_factory=list)
    names: dict[int, str] = field(default_factory=dict)

    def holder(self, wait: Detail) -> Detail | None:
        """The release that ends the longest part of the wait."""
        ends = [each for each in self.releases if each.key == wait.key and each.thread != wait.thread]
        ends = sorted((each for each in ends if 0 <= each.start - wait.start <= wait.length), key=lambda each: each.start)
        starts = [wait.start] + [each.start for each in ends]
        return max(zip(ends, starts, strict=False), key=lambda pair: pair[0].start - pair[1])[0] if ends else None


def number(data: Iterator[int]) -> int:
    byte = next(data, 0)
    return byte if byte < 0x80 else byte & 0x7F | number(data) << 7


def take(data: Iterator[int]) -> bytes:
    return bytes([next(data) for _ in range(number(data))])


def add(log: Log, thread: int, kind: int, data: Iterator[int], symbols: dict[int, str]) -> None:
    if kind == NAME:
        log.names[thread] = take(data).decode()
    if kind not in (WAIT, RELEASE):
        return
    start, second = number(data), number(data)
    is_blocked = kind == WAIT and number(data) == 0
    function, _, frames = (number(data) for _ in range(3))
    path = [function, *(number(data) for _ in range(frames))]
    name = next((symbols[each] for each in path[:1] + path[::-1] if each in symbols), "")
    if kind == RELEASE:
        log.releases.append(Detail(thread, start, 0, name, second))
    elif is_blocked:
        log.blocked.append(Detail(thread, start, second, name, number(data), take(data).decode(), take(data).decode()))


def read(path: str = "trace.xray") -> Log:
    with open(path, "rb") as file, open(path + ".names") as names:
        data, functions = file.read(), json.load(names)["objects"][0]["functions"]
    symbols = {each["id"]: each["symbol"] for each in functions if "symbol" in each and not each.get("library")}
    log, at, thread = Log(struct.unpack_from("<Q", data, 8)[0]), 32, 0
    while at < len(data):
        head, (first,) = data[at], struct.unpack_from("<I", data, at + 1)
        at += 16 if head & 1 else 8
        thread = first if head == 1 else thread
        if head == 17 and thread and data[at - 7 : at - 5] == b"\x03\x78":
            details = iter(data[at : at + first])
            for kind in details:
                add(log, thread, kind, iter(take(details)), symbols)
        at += first if head in (11, 17) else 0
    return log

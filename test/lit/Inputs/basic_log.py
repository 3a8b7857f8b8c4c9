"""Packs XRay basic logs, and writes the YAML maps that name their functions."""

import json
import struct

ENTER, EXIT, ENTER_WITH_ARGUMENT = 0, 1, 3


def header(ticks_per_second=10**9):
    return struct.pack("<HHIQ16x", 3, 0, 3, ticks_per_second)


def record(kind, function, ticks, thread=1, process=1):
    return struct.pack("<3xBIQII8x", kind, function, ticks, thread, process)


def argument(function, value, thread=1, process=1):
    return struct.pack("<H2xIIIQ8x", 1, function, thread, process, value)


def write_map(path, functions):
    """Takes pairs of a name and an id. The map has every field that llvm-xray demands."""
    with open(path, "w", encoding="utf-8") as out:
        out.writelines(
            f"- {{ id: {number}, address: {number}, function: {number}, kind: function-enter, "
            f"always-instrument: true, function-name: {json.dumps(name)} }}\n"
            for name, number in functions
        )

"""Usage: holds_all.py SAVED < PROFILE

Checks that a profile has every member of one that an earlier release saved, with the same value.
"""

import json
import sys
from pathlib import Path


def check(saved: object, now: object, place: str) -> None:
    if isinstance(saved, dict) and isinstance(now, dict):
        for key, value in saved.items():
            check(value, now.get(key), f"{place}.{key}")
    elif isinstance(saved, list) and isinstance(now, list) and len(saved) == len(now):
        for index, (first, second) in enumerate(zip(saved, now, strict=True)):
            check(first, second, f"{place}[{index}]")
    else:
        assert saved == now, f"{place} was {saved}, and is {now}"


check(json.loads(Path(sys.argv[1]).read_text("utf-8")), json.load(sys.stdin), sys.argv[1])

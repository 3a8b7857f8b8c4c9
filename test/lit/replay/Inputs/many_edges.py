"""Usage: many_edges.py write|check   Writes many.xray, or checks its JSON on standard input."""

import itertools
import json
import sys

from basic_log import ENTER, EXIT, header, record

FUNCTIONS = range(1, 301)


def duration(caller, callee, turn):
    return 1000 * caller + callee + 10**6 * turn


if sys.argv[1] == "write":
    now = 0
    with open("many.xray", "wb") as log:
        log.write(header())
        for turn, caller in itertools.product(range(3), FUNCTIONS):
            log.write(record(ENTER, caller, now))
            for callee in FUNCTIONS:
                log.write(record(ENTER, callee, now))
                now += duration(caller, callee, turn)
                log.write(record(EXIT, callee, now))
            log.write(record(EXIT, caller, now))
else:
    profile = json.load(sys.stdin)
    edges = [edge for edge in profile["edges"] if edge["caller"]]
    assert [(e["caller"], e["callee"]) for e in edges] == list(itertools.product(FUNCTIONS, repeat=2))
    for edge in edges:
        expected = [duration(edge["caller"], edge["callee"], turn) for turn in range(3)]
        assert [edge["min"], edge["med"], edge["max"]] == expected, edge
        assert (edge["count"], edge["sum"]) == (3, sum(expected)), edge
    assert {function["count"] for function in profile["functions"]} == {3 * len(FUNCTIONS) + 3}

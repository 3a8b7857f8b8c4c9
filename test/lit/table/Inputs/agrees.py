"""Usage: agrees.py TABLE RUN PROFILE. Checks one run of a table against its own profile."""

import json
import pathlib
import sys

table, profile = (json.loads(pathlib.Path(p).read_text()) for p in sys.argv[1::2])
run = table["runs"].index(sys.argv[2])
found = {
    row["name"]: row["values"][run]
    for row in table["groups"][0]["rows"]
    if row["values"][run] is not None
}
expected = {
    function["name"]: function[table["stat"]] / profile["ticks_per_second"]
    for function in profile["functions"]
}
assert found and found == expected, (found, expected)

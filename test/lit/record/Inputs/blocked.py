"""Usage: blocked.py PROFILE NAME... Checks that these functions slept 20 ms, and no other did."""

import json
import sys

with open(sys.argv[1]) as file:
    profile = json.load(file)
for row in profile["functions"]:
    seconds = row["blocked"] / profile["ticks_per_second"]
    assert (seconds > 0.019) == (row["name"] in sys.argv[2:]), (row["name"], seconds)
    assert row["self"] >= row["blocked"] * 0.99, row

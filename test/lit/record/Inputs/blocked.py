"""Usage: blocked.py PROFILE NAME... Checks that these functions slept 20 ms in usleep, and no other did."""

import json
import sys

with open(sys.argv[1]) as file:
    profile = json.load(file)
names = {row["id"]: row["name"] for row in profile["functions"]}
sleeps = {names[edge["caller"]]: edge["sum"] for edge in profile["edges"] if names[edge["callee"]] == "usleep"}
assert sleeps.keys() == set(sys.argv[2:]), sleeps
assert min(sleeps.values()) > 0.019 * profile["ticks_per_second"], sleeps
for row in profile["functions"]:
    seconds = row["blocked"] / profile["ticks_per_second"]
    assert (seconds > 0.019) == (row["name"] == "usleep"), (row["name"], seconds)
    assert row["self"] >= row["blocked"] * 0.99, row

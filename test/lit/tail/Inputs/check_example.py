import json
import math
import sys

with open(sys.argv[1]) as file:
    answer = json.load(file)
causes = {cause["name"]: cause for cause in answer["causes"]}
slow = answer["slow"]["count"]

assert answer["function"]["count"] == 5000
assert math.isclose(sum(cause["excess"] for cause in causes.values()), answer["gap"])
# The 50 requests with 196 more probes are all slow, and `save` is always called once.
assert math.isclose((causes["probe"]["slow"]["calls"] - 4) * slow, 50 * 196)
assert causes["probe"]["typical"]["calls"] == 4
assert causes["probe"]["excess"] > 0
assert causes["save"]["reason"] == "slower_calls"
assert (
    causes["save"]["slow"]["self"] * slow
    >= 50 * 2e-3 * 0.9 * answer["ticks_per_second"]
)
assert all(call["argument"] < 5000 for call in answer["slowest"])

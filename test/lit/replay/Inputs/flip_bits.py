"""Usage: flip_bits.py PACKED_TRACE...  No flipped bit may change the records without a word."""

import random
import subprocess
import sys


def convert(data):
    command = ["xgraph", "convert", "-", "-f", "yaml", "--strict"]
    return subprocess.run(command, input=data, capture_output=True, check=False)


rng = random.Random(1)
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        whole = file.read()
    right = convert(whole).stdout
    assert right
    for place in [len(whole) - 6, *rng.sample(range(12, len(whole)), 8)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.randrange(8)
        run = convert(damaged)
        assert run.returncode == 1 or (run.returncode == 0 and run.stdout == right), (path, place)

"""Usage: xgraph -f json ... | check_lines.py PROGRAM

Compares each function's file and line with those that llvm-symbolizer gives.
"""

import json
import os
import subprocess
import sys

program = sys.argv[1]
listing = subprocess.check_output(["llvm-nm", "--defined-only", program], text=True)
addresses = {row.split()[2]: "0x" + row.split()[0] for row in listing.splitlines()}
functions = [row for row in json.load(sys.stdin)["functions"] if not row.get("library")]
asked = [addresses[function.get("symbol", function["name"])] for function in functions]
command = ["llvm-symbolizer", "--output-style=JSON", "--obj", program, *asked]
wrong = 0
for function, answer in zip(functions, json.loads(subprocess.check_output(command)), strict=True):
    frame = answer["Symbol"][-1]
    right = os.path.normpath(frame["StartFileName"]), frame["StartLine"]
    if frame["StartLine"] and (function.get("file"), function.get("line")) != right:
        print(function["name"], function.get("file"), function.get("line"), "should be", *right)
        wrong += 1
print(wrong, "wrong of", len(functions))

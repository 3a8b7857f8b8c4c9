"""Usage: spoil_exit.py PROGRAM FUNCTION. Makes the function's exit sled a `rep ret`."""

import re
import subprocess
import sys

program, function = sys.argv[1:]
listing = subprocess.check_output(["objdump", "-F", f"--disassemble={function}", program], text=True)
start, offset = re.search(rf"^(\w+) <{function}> \(File Offset: (\w+)\)", listing, re.MULTILINE).groups()
leaves = re.search(r"^\s*(\w+):.*\bret", listing, re.MULTILINE)[1]
with open(program, "r+b") as file:
    file.seek(int(offset, 16) + int(leaves, 16) - int(start, 16))
    file.write(b"\xf3\xc3")

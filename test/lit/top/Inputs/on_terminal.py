"""Usage: on_terminal.py COLUMNS COMMAND...   Prints what COMMAND writes to such a terminal."""

import os
import pty
import subprocess
import sys
import termios

screen, terminal = pty.openpty()
termios.tcsetwinsize(terminal, (24, int(sys.argv[1])))
subprocess.run(sys.argv[2:], stdout=terminal, check=True)
os.write(terminal, b"\0")
output = b""
while not output.endswith(b"\0"):
    output += os.read(screen, 4096)
sys.stdout.buffer.write(output[:-1].replace(b"\r", b""))

"""Usage: interrupt.py FOLDER COMMAND...   Presses Ctrl-C once COMMAND has begun a file in FOLDER."""

import os
import signal
import subprocess
import sys

folder, *command = sys.argv[1:]
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on SIG_IGN
before = os.listdir(folder)
with subprocess.Popen(command) as process:
    while os.listdir(folder) == before:
        assert process.poll() is None, "it ended before it could be interrupted"
    process.send_signal(signal.SIGINT)
assert process.returncode == -signal.SIGINT, process.returncode

"""Usage: interrupt.py FOLDER COMMAND...   Kills it once COMMAND has begun a file in FOLDER."""

import os
import signal
import subprocess
import sys

folder, *command = sys.argv[1:]


def has_begun(pid):
    try:
        files = [os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")]
    except FileNotFoundError:
        return False
    return any(file.startswith(os.path.realpath(folder) + "/") for file in files)


with subprocess.Popen(command) as process:
    while not has_begun(process.pid):
        assert process.poll() is None, "it ended before it could be interrupted"
    process.kill()
assert process.returncode == -signal.SIGKILL, process.returncode

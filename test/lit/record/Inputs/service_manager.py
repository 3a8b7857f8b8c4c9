"""Usage: service_manager.py COMMAND... Starts a service of Type=notify, as systemd does.

systemd asks the kernel who sent a message. With NotifyAccess=all, any process in the service's
control group will do.
"""

import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
    manager.bind("notify")
    manager.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
    manager.settimeout(60)
    script = 'export NOTIFY_SOCKET=notify WATCHDOG_PID=$$; exec "$@"'
    with subprocess.Popen(["sh", "-c", script, "sh", *sys.argv[1:]]) as main:
        try:
            state, control, _, _ = manager.recvmsg(100, socket.CMSG_SPACE(12))
            sender, user, _ = struct.unpack("3i", control[0][2])
            assert state.split() == [b"READY=1", b"WATCHDOG=1"], state
            assert user == os.getuid()
            assert f"\nPPid:\t{main.pid}\n" in Path(f"/proc/{sender}/status").read_text()
            assert Path(f"/proc/{sender}/cgroup").read_text() == Path(f"/proc/{main.pid}/cgroup").read_text()
        finally:
            main.send_signal(signal.SIGPWR)
assert main.returncode == 0

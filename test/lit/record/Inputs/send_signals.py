"""Usage: send_signals.py PROGRAM, which writes the number of each signal that it gets."""

import os
import signal
import subprocess
import sys

command = ["xgraph", "record", sys.argv[1]]
with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, start_new_session=True) as record:

    def expect(number):
        """Signals are passed on in order, so a copy would come before the one that follows."""
        assert record.stdout.read(1)[0] == number, number
        record.send_signal(signal.SIGRTMAX)
        assert record.stdout.read(1)[0] == signal.SIGRTMAX, number

    try:
        expect(0)
        names = ("TERM", "INT", "HUP", "QUIT", "USR1", "WINCH", "ABRT", "ALRM", "PIPE", "RTMIN")
        for number in (getattr(signal, f"SIG{name}") for name in names):
            record.send_signal(number)
            expect(number)
            os.killpg(record.pid, number)
            expect(number)
        # As timeout does it. Stopping record makes the two sendings one moment, however loaded we are.
        record.send_signal(signal.SIGSTOP)
        record.send_signal(signal.SIGTERM)
        os.killpg(record.pid, signal.SIGTERM)
        os.kill(record.pid, signal.SIGCONT)
        expect(signal.SIGTERM)
    finally:
        record.send_signal(signal.SIGPWR)
assert record.returncode == 0

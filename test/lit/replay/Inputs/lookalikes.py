"""Writes an FDR log of 4 MB whose events are full of what looks like the start of a buffer."""

import sys

from marked_log import ENTER, EXIT, Log, Thread, mark

decoy = Thread(Log(), 2)
decoy.function(ENTER, 2, 1)
decoy.function(EXIT, 2, 2)
decoy.flush()

log = Log()
thread = Thread(log, 1)
for call in range(100):
    thread.function(ENTER, 1, 10 * call + 1)
    thread.records.append(mark(1, b"".join(decoy.log.parts[1:]) * 400))
    thread.function(EXIT, 1, 10 * call + 4)
    thread.flush()
log.save(sys.argv[1], {})

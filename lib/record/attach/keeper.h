/* For a process that does not run under `record`, a child of `snapshot` plays that part. It is in a
 * session of its own and holds all signals, so it puts the code back whatever ends `snapshot`. */
#ifndef XG_RECORD_ATTACH_KEEPER_H
#define XG_RECORD_ATTACH_KEEPER_H

#include "support/error.h"

#include <sys/types.h>

/* It answers one xg_snapshot_request on *connection, and hangs up once the process is as it was.
 * The caller waits for *child. */
xg_error *xg_start_keeper(int *connection, pid_t *child);

#endif

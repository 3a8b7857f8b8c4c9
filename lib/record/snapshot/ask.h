/* The side of a snapshot that asks for it, and keeps the file. */
#ifndef XG_RECORD_SNAPSHOT_ASK_H
#define XG_RECORD_SNAPSHOT_ASK_H

#include "record/snapshot/messages.h"
#include "support/error.h"
#include "support/notes.h"

typedef struct {
  uint64_t size, slow_calls;
} xg_snapshot;

/* The request's greeting needs only its pid. */
xg_error *xg_snapshot_take(xg_snapshot_request *request, const char *output, xg_notes *notes,
                           xg_snapshot *result);

#endif

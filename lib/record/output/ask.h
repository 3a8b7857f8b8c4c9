/* The side of a snapshot that asks for it, and keeps the file. */
#ifndef XG_RECORD_OUTPUT_ASK_H
#define XG_RECORD_OUTPUT_ASK_H

#include "record/output/snapshot_messages.h"
#include "support/error.h"
#include "support/notes.h"

typedef struct {
  char *path; /* free it with g_free */
  uint64_t size, slow_calls;
} xg_snapshot;

/* It is an error if the snapshot would hold nothing that was asked for. The first signal that
 * `signals` reads ends it early, and a second calls it off. */
xg_error *xg_snapshot_ask(const xg_snapshot_request *asked, const char *output, int signals,
                          xg_notes *notes, xg_snapshot *result);

#endif

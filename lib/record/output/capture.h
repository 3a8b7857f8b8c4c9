/* A snapshot that `record` is making. */
#ifndef XG_RECORD_OUTPUT_CAPTURE_H
#define XG_RECORD_OUTPUT_CAPTURE_H

#include "record/output/snapshot_messages.h"
#include "record/program.h"

typedef struct xg_capture xg_capture;

/* Takes over both descriptors. NULL if it has answered with a refusal. `busy` says that another
 * snapshot is under way. */
xg_capture *xg_capture_begin(const GPtrArray *programs, xg_snapshot_request *request,
                             int connection, int file, bool busy);
/* Takes over the error. */
void xg_snapshot_refuse(int connection, xg_error *error);
void xg_snapshot_note(int connection, const char *text);
const xg_program *xg_capture_program(const xg_capture *capture);
/* After each round of draining. False once it has answered, or been called off. With `last`, it
 * finishes with what it has. */
bool xg_capture_work(xg_capture *capture, bool last);
/* Whether it has more to write. */
bool xg_capture_is_busy(const xg_capture *capture);
/* Leaves the program as it found it. Accepts NULL. */
void xg_capture_free(xg_capture *capture);

/* Keeps the program's ring to its size, but for what a snapshot, which may be NULL, waits on. */
void xg_trim_ring(xg_program *program, const xg_capture *capture);

#endif

/* Finds the traced functions on a copy of a thread's stack, for tracing that begins inside calls.
 */
#ifndef XG_RECORD_CODE_UNWIND_H
#define XG_RECORD_CODE_UNWIND_H

#include "record/code/patch.h"

typedef struct xg_unwinder xg_unwinder;

/* A call that was going on. */
typedef struct {
  uint32_t id, place;
} xg_inherited;

/* For a process with those maps, and its forks. NULL if they cannot be read. */
xg_unwinder *xg_unwinder_create(int maps_fd, pid_t pid);
void xg_unwinder_free(xg_unwinder *unwinder);
/* From the payload of an XG_MARK_STACK: an array of xg_inherited, outermost first. `loads` are
 * xg_load. Without an unwinder it finds only the function that made the event. */
GArray *xg_unwind(xg_unwinder *unwinder, const GArray *loads, const GByteArray *copy);

#endif

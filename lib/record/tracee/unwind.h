/* Finds the traced functions on a copy of a thread's stack, for tracing that begins inside calls.
 */
#ifndef XG_RECORD_TRACEE_UNWIND_H
#define XG_RECORD_TRACEE_UNWIND_H

#include "record/collect/functions.h"
#include "record/tracee/mappings.h"

typedef struct xg_unwinder xg_unwinder;

/* A call that was going on. */
typedef struct {
  uint32_t id, sp;
} xg_inherited;

/* For a process with those mappings, and its forks. `functions` is borrowed. */
xg_unwinder *xg_unwinder_create(const GArray *mappings, pid_t pid, const xg_functions *functions);
void xg_unwinder_free(xg_unwinder *unwinder);
/* From the payload of an XG_MARK_STACK: an array of xg_inherited, outermost first. */
GArray *xg_unwind(xg_unwinder *unwinder, const GByteArray *copy);

#endif

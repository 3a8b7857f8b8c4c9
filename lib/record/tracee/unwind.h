/* Finds the traced functions on a copy of a thread's stack, for tracing that begins inside calls.
 */
#ifndef XG_RECORD_TRACEE_UNWIND_H
#define XG_RECORD_TRACEE_UNWIND_H

#include "record/tracee/mappings.h"

typedef struct xg_unwinder xg_unwinder;

/* A call that was going on. */
typedef struct {
  uint32_t id, sp;
} xg_inherited;

/* An instrumented object at an address. */
typedef struct {
  xg_member member;
  uint64_t bias;
} xg_load;

/* For a process with those mappings, and its forks. Takes over `loads`, an array of xg_load with
 * the latest last. */
xg_unwinder *xg_unwinder_create(const GArray *mappings, pid_t pid, GArray *loads);
void xg_unwinder_free(xg_unwinder *unwinder);
/* From the payload of an XG_MARK_STACK: an array of xg_inherited, outermost first. */
GArray *xg_unwind(xg_unwinder *unwinder, const GByteArray *copy);

#endif

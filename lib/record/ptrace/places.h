/* Where the threads of a stopped process will go on: now, and when each signal handler returns. */
#ifndef XG_RECORD_PTRACE_PLACES_H
#define XG_RECORD_PTRACE_PLACES_H

#include "record/ptrace/stop.h"

/* Returns where to go on instead, or the same address. A frame is `doubtful` if it is more likely
 * the remains of a handler that has returned. */
typedef uint64_t xg_place_visitor(void *context, uint64_t address, bool doubtful);

void xg_visit_places(xg_stopped *process, xg_place_visitor *visit, void *context);

#endif

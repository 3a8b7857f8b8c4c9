/* The reducer that makes a log of waits. It sees the trace before any filter, since the thread that
 * held another up may be one that the filter drops. */
#ifndef XG_ANALYZE_WAITS_COLLECT_H
#define XG_ANALYZE_WAITS_COLLECT_H

#include "analyze/counted/apply.h"
#include "analyze/idle/idle.h"
#include "analyze/waits/log.h"
#include "replay/events.h"

typedef struct xg_wait_collector xg_wait_collector;

/* Without `everything`, a blocked wait is logged only if the trace says what it was in. It numbers
 * the waits that it logs, in their `self`, from 1. */
xg_wait_collector *xg_wait_collector_create(xg_wait_log *log, bool everything);
void xg_wait_collector_free(xg_wait_collector *collector); /* accepts NULL */
xg_reducer xg_wait_collector_reducer(xg_wait_collector *collector);

/* After the pass: gives the log its functions, still unnamed, and the profile its threads' names.
 */
xg_error *xg_wait_collector_end(xg_wait_collector *self, xg_registry *registry,
                                xg_trace *const *traces, xg_profile *profile);
/* Once those have names and the idle time is settled: finishes the log, and tells the profile which
 * functions waited for which. */
xg_error *xg_wait_collector_finish(xg_wait_collector *self, xg_line_finder lines,
                                   const xg_idling *idling, xg_profile *profile);

#endif

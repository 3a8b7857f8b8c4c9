/* The rings in which the kernel's perf events report to us: one for each processor, shared by all
 * programs. A thread of its own empties them, since `record` may be busy for longer than they last.
 */
#ifndef XG_RECORD_SAMPLE_PERF_RINGS_H
#define XG_RECORD_SAMPLE_PERF_RINGS_H

#include "record/sample/observation.h"

#include <sys/types.h>

typedef struct xg_perf_rings xg_perf_rings;

/* NULL if the system does not allow them. */
xg_perf_rings *xg_perf_rings_open(void);
void xg_perf_rings_close(xg_perf_rings *rings); /* accepts NULL */
unsigned xg_perf_rings_count(const xg_perf_rings *rings);

/* Follows a thread, and those that it starts, on the processor of one ring. It gives their switches
 * and ends, and a sample every `period` nanoseconds of their running unless that is 0. Returns the
 * event's descriptor, or -1 with errno. */
int xg_perf_rings_follow(xg_perf_rings *rings, unsigned index, pid_t tid, uint64_t period,
                         uint64_t *event);

typedef struct {
  uint64_t event;
  uint32_t tid;
  xg_observation seen;
} xg_perf_report;

/* All that has been reported since the last call. The array is lent until the next, and the stacks
 * in it are the caller's. One thread's reports may be out of order if it changed processors. */
const GArray *xg_perf_rings_take(xg_perf_rings *rings);
/* How many reports have found no room so far. */
uint64_t xg_perf_rings_lost(xg_perf_rings *rings);

#endif

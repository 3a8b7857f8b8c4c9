/* Follows programs with the kernel's perf events, and sorts the reports by program and thread. */
#ifndef XG_RECORD_SAMPLE_PERF_H
#define XG_RECORD_SAMPLE_PERF_H

#include "record/sample/perf_rings.h"

/* What all programs of a run share. Zeroed has nothing open. */
typedef struct {
  xg_perf_rings *rings;
  GHashTable *watches; /* by the ids of their events */
  bool refused;
} xg_perf;

/* Closes the rings, unless a program is being followed. */
void xg_perf_rest(xg_perf *perf);

typedef struct xg_perf_watch xg_perf_watch;

/* Follows all threads of those processes, an array of pid_t, and all that they start. NULL if it
 * cannot. */
xg_perf_watch *xg_perf_watch_open(xg_perf *perf, const GArray *processes, bool samples);
void xg_perf_watch_close(xg_perf_watch *watch); /* accepts NULL */

/* Fetches what has been reported by now. */
void xg_perf_watch_poll(xg_perf_watch *watch);
/* Gives up a thread's fetched observations: an array of xg_observation, or NULL. */
GArray *xg_perf_watch_take(xg_perf_watch *watch, uint32_t tid);
/* Drops those that are older than that tick. */
void xg_perf_watch_forget(xg_perf_watch *watch, uint64_t before);
/* The share of reports that found no room since it began. */
double xg_perf_watch_loss(const xg_perf_watch *watch);

#endif

/* Joins the end of each span to its start.
 *
 * Threads are drained one after another, so an end is often met before its start. So the marks of
 * all threads are first read ahead, and joined in order of time. Each result is written into its
 * mark, where the thread's log finds it later. */
#ifndef XG_RECORD_COLLECT_PROBES_SPANS_H
#define XG_RECORD_COLLECT_PROBES_SPANS_H

#include "record/collect/drain.h"

/* Before a thread's log gets the events of that chunk from `first` to `end`. */
void xg_join_spans(xg_drain *drain, xg_chunk *chunk, size_t first, size_t end);
/* A sentence on the starts and ends that found no partner, or NULL. Free it with g_free. */
char *xg_describe_unjoined(const xg_probes *probes, uint32_t span, bool whole_run);

#endif

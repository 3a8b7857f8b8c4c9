/* Spreads one pass over a trace across threads.
 *
 * Each worker takes a piece of the trace through every stage, so its data stays in one core's
 * cache. Only one stage must see the pieces in order, and it is a small part of the work, so even a
 * trace of a single thread uses several cores. */
#ifndef XG_REPLAY_PIPELINE_H
#define XG_REPLAY_PIPELINE_H

#include "replay/events.h"
#include "replay/progress.h"

typedef struct {
  /* One worker at a time, in the order of the trace. */
  xg_error *(*in_order)(void *context, unsigned worker, const xg_piece *piece);
  /* Optional. The same worker calls it next, while others go on. */
  void (*afterwards)(void *context, unsigned worker);
  void *context;
} xg_stages;

/* Errors carry the trace's name. The first in the trace wins, whatever `jobs` is. */
xg_error *xg_pipeline_run(xg_trace *trace, unsigned jobs, const xg_progress *progress,
                          const xg_stages *stages);

#endif

/* Spreads one pass over a trace across threads.
 *
 * Each worker takes a piece of the trace through every stage, so its data stays in one core's
 * cache. Some stages must see the pieces in order, and workers queue for those. */
#ifndef XG_REPLAY_PIPELINE_H
#define XG_REPLAY_PIPELINE_H

#include "replay/events.h"
#include "support/progress.h"

typedef struct {
  xg_error *(*run)(void *context, unsigned worker, xg_piece *piece);
  void *context;
  bool ordered;
} xg_stage;

/* Errors carry the trace's name. The first in the trace wins, whatever `jobs` is. A trace that is
 * not what it was in an earlier pass is an error too. */
xg_error *xg_pipeline_run(xg_trace *trace, unsigned jobs, const xg_progress *progress,
                          const xg_stage *stages, size_t stage_count);

#endif

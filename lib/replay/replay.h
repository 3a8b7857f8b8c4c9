/* Passes over traces: for their statistics, for their calls, or for their bare events. */
#ifndef XG_REPLAY_REPLAY_H
#define XG_REPLAY_REPLAY_H

#include "replay/progress.h"
#include "replay/sieve.h"

/* Traces in which an id means the same function, and a tick the same time. */
typedef struct {
  xg_trace *const *traces;
  size_t trace_count;
  unsigned jobs; /* at least 1 */
  const xg_filter *filter;
  xg_namer namer;
  xg_progress progress;
} xg_replay;

typedef struct {
  bool histograms, stacks, stacks_by_thread, recursive_only;
  size_t sample_memory; /* bytes before samples go to a scratch file; 0 for the default */
} xg_replay_goal;

/* Fills and finishes a new profile, whose percentiles say which to find. Functions stay unnamed. */
xg_error *xg_replay_profile(const xg_replay *replay, const xg_replay_goal *goal,
                            xg_profile *profile);
/* The calls carry the function indexes of `profile`, which came from the same replay. */
xg_error *xg_replay_observe(const xg_replay *replay, const xg_profile *profile,
                            const xg_observer *observer);
xg_error *xg_replay_events(const xg_replay *replay, xg_piece_visitor *visit, void *context);

#endif

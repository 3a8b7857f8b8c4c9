/* The one stack replay: it pairs entries with exits, and recovers when they do not pair. */
#ifndef XG_REPLAY_MATCHER_H
#define XG_REPLAY_MATCHER_H

#include "replay/observer.h"
#include "replay/registry.h"
#include "replay/threads.h"

/* One ended call. */
typedef struct {
  uint64_t edge; /* xg_pair of the caller's and the callee's indexes in the registry */
  uint64_t duration, self;
  uint64_t total; /* the duration, or 0 if the same function is further down */
} xg_sample;

typedef struct {
  xg_sample *ended, *open; /* an open call has only its edge and total */
  size_t ended_count, ended_capacity, open_count, open_capacity;
} xg_samples;

typedef struct {
  /* Set by the owner. */
  xg_registry *functions;
  const xg_observer *observer; /* or NULL */
  xg_samples *samples;         /* or NULL; may change between pieces */
  bool recursive_only;
  uint64_t origin; /* passed on to the observer */

  xg_threads threads;
  xg_anomalies anomalies;
  xg_recording_signs signs;
  size_t deepest;
  uint64_t deepest_start; /* of the frame that first got there */
} xg_matcher;

xg_error *xg_matcher_feed(xg_matcher *matcher, const xg_piece *piece);
/* Ends an input: the frames that are left count as open. */
xg_error *xg_matcher_finish_input(xg_matcher *matcher);
void xg_matcher_clear(xg_matcher *matcher);

/* For a filter, which passes on some of the calls that another matcher found, and may shorten them.
 */
xg_error *xg_matcher_enter(xg_matcher *matcher, const xg_call *call);
xg_error *xg_matcher_leave(xg_matcher *matcher, const xg_call *call);

void xg_samples_clear(xg_samples *samples);

#endif

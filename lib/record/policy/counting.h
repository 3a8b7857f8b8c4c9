/* Which functions are timed, and which are only counted.
 *
 * A function stays timed if timing it costs little beside what its slow calls take. A wait in a
 * counted function, or three samples in one call of it, makes it timed again.
 *
 * When a timed call jumps to a counted function, that call is followed: it is timed, so that the
 * jumper's call lasts until it returns. A function's exits look for this only for a while after
 * the last such jump, so a later one ends the jumper early by one short call.
 *
 * A function can change its mode during a call. Its exits change last on the way to counting,
 * and first on the way back. A call that has lost its exit ends at the last event beneath it. */
#ifndef XG_RECORD_POLICY_COUNTING_H
#define XG_RECORD_POLICY_COUNTING_H

#include "record/collect/collector.h"

/* What the collector has seen up to some moment. */
typedef struct {
  uint64_t running, frames, counted_calls;
} xg_work;

/* Zeroed begins a run. */
typedef struct {
  struct {
    double debt;       /* the timed calls beyond the allowed rate, so far */
    xg_work at_window; /* when its window began */
  } limits[XG_RATE_LIMITS];
  xg_work at_last_look;
  uint64_t next_look, next_review;
} xg_counting_policy;

/* For a snapshot that begins tracing anew. */
void xg_begin_counting(xg_counting_policy *policy, const xg_collector *collector);
/* Changes the modes of functions, and tells whether it did. */
bool xg_adjust_counting(xg_counting_policy *policy, xg_collector *collector);

/* Whether nothing would be lost by no longer timing it but the times of short calls. */
bool xg_is_always_short(const xg_traced *function, const xg_collector *collector);
bool xg_may_count(const xg_traced *function);
void xg_count_function(xg_traced *function, const xg_collector *collector);

#endif

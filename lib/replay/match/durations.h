/* How a call gets its duration and its self time. Correcting takes out the tracer's cost, and the
 * waits that the clock does not count. It reduces only self times, and never below 0; a duration is
 * then made anew from its self time and its callees, so those always fit. */
#ifndef XG_REPLAY_MATCH_DURATIONS_H
#define XG_REPLAY_MATCH_DURATIONS_H

#include "replay/calls.h"

/* Zeroed leaves the trace as it was recorded. */
typedef struct {
  bool active;
  bool taken_out[XG_WAIT_KINDS];
  /* The clock is read in the middle of each hook, so half of a call's cost falls to its caller. */
  uint64_t inside, outside;
} xg_correction;

/* The time that a frame's callees and waits have taken so far. */
typedef struct {
  uint64_t not_own; /* on the trace's clock: what is not part of its self time */
  uint64_t callees; /* the corrected durations of its direct callees */
} xg_spent;

static inline void xg_add_spent(xg_spent *spent, xg_spent more) {
  spent->not_own += more.not_own;
  spent->callees += more.callees;
}

/* Returns what it adds to its caller. */
static inline xg_spent xg_end_call(xg_call *call, uint64_t elapsed, xg_spent spent,
                                   xg_correction correction) {
  const uint64_t self = elapsed - MIN(elapsed, spent.not_own + correction.inside);
  const uint64_t duration = correction.active ? self + spent.callees : elapsed;
  call->duration = duration;
  call->self = self;
  return (xg_spent){elapsed + correction.outside, correction.active ? duration : 0};
}

static inline void xg_add_wait(xg_spent *spent, const xg_call *wait,
                               const xg_correction *correction) {
  spent->not_own += correction->taken_out[wait->function] ? wait->duration : 0;
}

#endif

/* For analyses that need each call in order, and not just its statistics. */
#ifndef XG_REPLAY_OBSERVER_H
#define XG_REPLAY_OBSERVER_H

#include "replay/events.h"

typedef struct {
  uint32_t thread_index; /* dense, from 0, over all inputs */
  uint32_t process, thread;
  uint32_t depth;            /* 1 for a thread's outermost call */
  uint32_t function, caller; /* indexes into the profile's functions */
  uint32_t tag;        /* the observer's own: what `enter` stores here comes back in `leave` */
  uint32_t caller_tag; /* 0 under the root */
  uint64_t start;      /* the trace's own clock */
  uint64_t origin;     /* the first time in this trace, if the observer asked for it */

  /* Only in `leave`. */
  uint64_t end;
  uint64_t duration, self; /* less what a filter took out; 0 if `open` */
  uint64_t argument;
  bool has_argument;
  bool recursive; /* the same function is further down the stack */
  bool open;      /* no sample: the trace ended first, or the call is muted */
  bool muted;     /* it counts in another input; see xg_stretch */
} xg_call;

/* Calls come one at a time, nested properly within each thread, though not all on one OS thread.
 * Each `enter` gets its `leave`. Either may be NULL. */
typedef struct {
  xg_error *(*enter)(void *context, xg_call *call);
  xg_error *(*leave)(void *context, const xg_call *call);
  void *context;
  bool needs_origin; /* costs a pass over the trace */
} xg_observer;

/* Sees a trace's events as they were read, without stacks or filters. */
typedef xg_error *xg_piece_visitor(void *context, const xg_piece *piece);

#endif

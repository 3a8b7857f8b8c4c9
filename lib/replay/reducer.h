/* The steps through which every batch goes. A transform changes the batch, and a reducer adds it to
 * what each worker has found; the two differ in nothing else. */
#ifndef XG_REPLAY_REDUCER_H
#define XG_REPLAY_REDUCER_H

#include "replay/calls.h"

/* A worker keeps its batch from the first step to the last. */
typedef xg_error *xg_step(void *state, unsigned worker, xg_batch *batch);

/* Each member may be NULL. Ordered steps see one batch at a time, in the order of the trace. All
 * workers queue for them, so they should touch only the few calls that span batches. */
typedef struct {
  xg_step *ordered_before; /* passes what is known of callers on to their callees */
  xg_step *take;           /* in parallel */
  xg_step *ordered_after;  /* passes what was found in callees back to their callers */
  xg_step *finish;         /* in parallel */
  /* Before each input, where thread indexes begin again. `origin` is the time of its first record,
   * which only passes after the first know. */
  void (*begin_input)(void *state, size_t input, uint64_t origin);
  void *state;
  bool timed;      /* it needs to know when calls began and ended */
  bool unfiltered; /* it comes before the transforms */
} xg_reducer;

/* What an ordered step remembers of the frames that span batches, by thread and depth. Zeroed is
 * empty. */
typedef struct {
  struct xg_carried_stack *threads;
  size_t thread_capacity;
} xg_carry;

/* The thread's items from the root's up, with room for every frame of the strand that spans
 * batches. New ones are zero. NULL if memory ran out. */
void *xg_carry_of(xg_carry *carry, const xg_strand *strand, size_t item_size);
void xg_carry_clear(xg_carry *carry);

xg_error *xg_fail_changed(void);

/* The last member of each worker's state, so that two workers never share a cache line. */
#define XG_WORKER_GAP char gap[128]

#endif

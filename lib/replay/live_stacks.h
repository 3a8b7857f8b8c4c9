/* For an ordered step that needs the whole stack at each wait, detail or counted frame. */
#ifndef XG_REPLAY_LIVE_STACKS_H
#define XG_REPLAY_LIVE_STACKS_H

#include "replay/reducer.h"

typedef struct {
  uint32_t function;
  uint32_t note; /* for the visitor; 0 in a new frame */
} xg_live_frame;

/* `frames` has the root's at 0, and the call's caller at its depth less 1. */
typedef xg_error *xg_live_visitor(void *context, const xg_batch *batch, const xg_strand *strand,
                                  xg_call *call, xg_live_frame *frames);

/* Call this for every batch. `visit` is NULL for one that has nothing of interest. */
xg_error *xg_follow_stacks(xg_carry *stacks, const xg_batch *batch, xg_live_visitor *visit,
                           void *context);

#endif

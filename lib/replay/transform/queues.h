/* A span's frame begins only when its second function does. This transform adds the time that it
 * was queued for to its duration. Its times, its self time and its callers stay as they are. */
#ifndef XG_REPLAY_TRANSFORM_QUEUES_H
#define XG_REPLAY_TRANSFORM_QUEUES_H

#include "replay/reducer.h"

xg_reducer xg_queue_steps(void);

/* The part of the call's duration, after that transform. */
static inline uint64_t xg_queued(const xg_batch *batch, const xg_call *call) {
  return xg_data_of(batch, call) && !(call->flags & XG_NO_TIME) ? xg_data_of(batch, call)->queued
                                                                : 0;
}

#endif

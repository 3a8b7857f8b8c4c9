#include "replay/transform/queues.h"

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  (void)state, (void)worker;
  XG_EACH_STRAND(strand, batch) {
    for (xg_call *call = strand->calls + 1; call < strand->calls + strand->count; call++)
      if (!g_uint64_checked_add(&call->duration, call->duration, xg_queued(batch, call)))
        return xg_fail_overflow();
  }
  return NULL;
}

xg_reducer xg_queue_steps(void) {
  return (xg_reducer){.take = take};
}

#include "replay/live_stacks.h"

#include "support/hints.h"

static xg_error *walk(const xg_batch *batch, const xg_strand *strand, xg_live_frame *frames,
                      xg_live_visitor *visit, void *context) {
  for (xg_call *call = strand->calls + 1; call < strand->calls + strand->count; call++) {
    if (XG_LIKELY(!(call->flags & (XG_WAIT | XG_BEGAN_EARLIER))))
      frames[call->depth] = (xg_live_frame){call->function, 0};
    xg_error *error = XG_UNLIKELY(call->flags & (XG_WAIT | XG_ENCLOSING))
                          ? visit(context, batch, strand, call, frames)
                          : NULL;
    if (error)
      return error;
  }
  return NULL;
}

xg_error *xg_follow_stacks(xg_carry *stacks, const xg_batch *batch, xg_live_visitor *visit,
                           void *context) {
  XG_EACH_STRAND(strand, batch) {
    xg_strand whole = *strand;
    whole.earlier = strand->levels;
    xg_live_frame *frames = xg_carry_of(stacks, &whole, sizeof *frames);
    if (!frames)
      return xg_fail_memory();
    xg_error *error = visit ? walk(batch, strand, frames, visit, context) : NULL;
    if (error)
      return error;
    for (uint32_t i = 0; !visit && i < strand->going_on_count; i++) {
      const xg_call *call = &strand->calls[strand->going_on[i]];
      frames[call->depth] = (xg_live_frame){call->function, 0};
    }
  }
  return NULL;
}

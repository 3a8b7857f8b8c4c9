/* Only self times are reduced, and never below 0. A duration is then made anew from its self time
 * and its callees, so those always fit. */
#include "replay/transform/correct.h"

#include "replay/transform/fold.h"
#include "support/hints.h"

enum { CALLEES, NOT_OWN };

typedef struct {
  /* The clock is read in the middle of each hook, so half of a call's cost falls to its caller. */
  uint64_t inside, outside;
  bool taken_out[XG_WAIT_KINDS];
} costs;

typedef struct {
  xg_fold fold;
  XG_WORKER_GAP;
} worker_state;

struct xg_corrector {
  costs costs;
  worker_state *workers;
  unsigned worker_count;
  xg_carry carry;
};

xg_corrector *xg_corrector_create(unsigned workers, xg_clock clock) {
  xg_corrector *corrector = g_new(xg_corrector, 1);
  *corrector = (xg_corrector){.costs.taken_out = {[XG_BLOCKED] = clock == XG_CLOCK_CPU,
                                                  [XG_PREEMPTED] = clock != XG_CLOCK_WALL,
                                                  [XG_IN_TRACER] = true},
                              .workers = g_new0(worker_state, workers),
                              .worker_count = workers};
  return corrector;
}

void xg_corrector_free(xg_corrector *corrector) {
  if (!corrector)
    return;
  for (unsigned i = 0; i < corrector->worker_count; i++)
    xg_fold_clear(&corrector->workers[i].fold);
  g_free(corrector->workers);
  xg_carry_clear(&corrector->carry);
  g_free(corrector);
}

void xg_corrector_set_cost(xg_corrector *corrector, uint64_t call_cost) {
  corrector->costs.inside = call_cost / 2;
  corrector->costs.outside = call_cost - call_cost / 2;
}

static inline void close_call(const void *context, xg_call *call, const xg_sums *own,
                              xg_sums *caller) {
  const costs *cost = context;
  if (XG_UNLIKELY(call->flags & XG_WAIT)) {
    caller->of[NOT_OWN] += cost->taken_out[call->function] ? call->duration : 0;
    return;
  }
  uint64_t self = call->self - MIN(call->self, own->of[NOT_OWN] + cost->inside);
  call->self = self;
  call->duration = self + own->of[CALLEES];
  caller->of[CALLEES] += self + own->of[CALLEES];
  caller->of[NOT_OWN] += cost->outside;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  xg_corrector *corrector = state;
  xg_fold *fold = &corrector->workers[worker].fold;
  const costs cost = corrector->costs;
  if (!xg_fold_begin(fold, batch))
    return xg_fail_memory();
  XG_EACH_STRAND(strand, batch) {
    xg_fold_strand(fold, strand, close_call, &cost);
  }
  return NULL;
}

static xg_error *carry(void *state, unsigned worker, xg_batch *batch) {
  xg_corrector *corrector = state;
  return xg_fold_spanning(&corrector->workers[worker].fold, &corrector->carry, batch, close_call,
                          &corrector->costs);
}

xg_reducer xg_corrector_steps(xg_corrector *corrector) {
  return (xg_reducer){.take = take, .ordered_after = carry, .state = corrector};
}

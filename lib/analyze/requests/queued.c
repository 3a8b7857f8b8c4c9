#include "analyze/requests/queued.h"

#include "replay/transform/queues.h"

typedef struct {
  uint32_t caller, callee;
  uint64_t all, outermost;
} queued_edge;

static xg_error *take(void *edges, unsigned worker, xg_batch *batch) {
  (void)worker;
  XG_EACH_STRAND(strand, batch) {
    for (const xg_call *call = strand->calls + 1; call < strand->calls + strand->count; call++) {
      const uint64_t ticks = xg_queued(batch, call);
      if (!ticks)
        continue;
      queued_edge *edge = xg_keyed_row(edges, xg_pair(call->caller, call->function), sizeof *edge);
      if (!edge)
        return xg_fail_memory();
      *edge = (queued_edge){call->caller, call->function, edge->all + ticks,
                            edge->outermost + (call->flags & XG_RECURSIVE ? 0 : ticks)};
    }
  }
  return NULL;
}

xg_reducer xg_queued_reducer(xg_keyed *edges) {
  return (xg_reducer){.ordered_after = take, .state = edges};
}

static void set_apart(xg_calls *calls, const queued_edge *sums) {
  calls->queued += sums->all;
  calls->total -= MIN(calls->total, sums->outermost);
}

void xg_queued_apply(const xg_keyed *sums, const xg_edges *edges, xg_profile *profile) {
  const queued_edge *rows = sums->rows;
  for (size_t i = 0; i < sums->count; i++) {
    const xg_edge *edge =
        xg_profile_find_edge(profile, xg_edges_function_index(edges, rows[i].caller),
                             xg_edges_function_index(edges, rows[i].callee));
    if (!edge)
      continue;
    set_apart(&profile->edges[edge - profile->edges].calls, &rows[i]);
    set_apart(&profile->functions[edge->callee].calls, &rows[i]);
  }
}

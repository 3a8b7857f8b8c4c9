/* The reducer that adds up calls by their whole stack. */
#ifndef XG_ANALYZE_STACKS_STACKS_H
#define XG_ANALYZE_STACKS_STACKS_H

#include "analyze/graph/edges.h"
#include "profile/stacks.h"

typedef struct {
  bool by_thread;
  /* If set, more stacks than this are not an error. A first pass then gives up on stacks. A later
   * pass, which sets `function_count`, lumps the further ones together, and so must take batches in
   * order. */
  size_t room, function_count;
  xg_clock clock;
} xg_stacks_options;

typedef struct xg_stacks xg_stacks;

xg_stacks *xg_stacks_create(unsigned workers, xg_stacks_options options);
void xg_stacks_free(xg_stacks *stacks);
/* `with_waits` is for our recorder's traces. */
xg_reducer xg_stacks_reducer(xg_stacks *stacks, bool with_waits);
bool xg_stacks_gave_up(const xg_stacks *stacks);
/* Hands over the stacks that had a call, in an order that does not depend on the workers. `edges`
 * is that of a first pass, or NULL if the functions were the profile's already. Release `*out` with
 * g_free. */
xg_error *xg_stacks_finish(xg_stacks *stacks, const xg_edges *edges, double sample_scale,
                           xg_stack **out, size_t *count);

#endif

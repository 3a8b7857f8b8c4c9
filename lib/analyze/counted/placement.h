/* Finds the stacks on which counted calls were made.
 *
 * A count names its caller and the timed frame beneath, but not the counted frames between the two.
 * So, as in gprof, a function's calls are divided among the ways to it by how often each was taken.
 * The parts of a count always add up to it. */
#ifndef XG_ANALYZE_COUNTED_PLACEMENT_H
#define XG_ANALYZE_COUNTED_PLACEMENT_H

#include "replay/calls.h"

typedef struct xg_placement xg_placement;

xg_placement *xg_placement_create(void);
void xg_placement_free(xg_placement *placement);

/* `place` is whatever number the user has for the stack that the count belongs to. The results
 * depend on the order of adding, so that must be the trace's. Other details are passed over. */
xg_error *xg_placement_add(xg_placement *self, uint32_t place, const xg_batch *batch,
                           const xg_log_detail *count);

typedef struct {
  /* The place of a function that is called at another place. */
  xg_error *(*enter)(void *context, uint32_t place, uint32_t function, uint32_t *inner);
  xg_error *(*count)(void *context, uint32_t place, uint32_t callee, uint64_t calls);
  void *context;
} xg_placer;

/* Reports the calls that the batches' filter keeps. */
xg_error *xg_placement_finish(xg_placement *self, const xg_placer *placer);

#endif

/* Adds counts and samples to a tree of the timed calls' stacks. */
#ifndef XG_ANALYZE_COUNTED_STACKS_H
#define XG_ANALYZE_COUNTED_STACKS_H

#include "analyze/counted/placement.h"
#include "profile/stacks.h"

/* In the place of a stack: the root of one thread, whose number is in the other bits. */
#define XG_OF_THREAD (UINT32_C(1) << 31)

/* Like xg_stack_tree_child, but `parent` may be a thread's root. */
xg_error *xg_stack_above(xg_stack_tree *tree, uint32_t parent, uint32_t function, uint32_t *child);

/* Zeroed is empty. */
typedef struct {
  xg_keyed owners, shares;
  xg_placement *placement;
} xg_counted_stacks;

/* For each wait and detail, in the trace's order. `stack` is the one that it belongs to. */
xg_error *xg_counted_stacks_add(xg_counted_stacks *counted, xg_stack_tree *tree, uint32_t stack,
                                xg_clock clock, const xg_batch *batch, const xg_call *wait);
/* Once the tree has its timed calls. `usual_scale` is for samples whose owner a filter dropped. */
xg_error *xg_counted_stacks_finish(xg_counted_stacks *counted, xg_stack_tree *tree,
                                   double usual_scale);
void xg_counted_stacks_clear(xg_counted_stacks *counted);

#endif

/* Call trees of bounded size, for one slow call or for a whole trace. */
#ifndef XG_ANALYZE_STACKS_CALL_TREE_H
#define XG_ANALYZE_STACKS_CALL_TREE_H

#include "profile/stacks.h"

/* The calls of one function from one branch. */
typedef struct {
  uint32_t function; /* XG_ROOT for calls that were lumped together, as too many to tell apart */
  uint32_t depth;    /* from 0 */
  uint64_t calls;
  double self, total;
  bool sampled, self_sampled; /* as in xg_calls */
} xg_branch;

/* In depth-first order, with the longest sibling first. Release `branches` with g_free. */
typedef struct {
  xg_branch *branches;
  size_t count;
  size_t left_out; /* shorter branches, whose time is still in their parents' totals */
} xg_call_tree;

typedef struct {
  size_t branches;
  double share; /* leave out branches with a smaller fraction of the tree's time */
} xg_tree_limits;

/* The longest branches of a tree of stacks. */
xg_call_tree xg_call_tree_of_stacks(const xg_stack *stacks, size_t count, xg_tree_limits limits);

#endif

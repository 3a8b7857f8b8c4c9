/* Call trees of bounded size, for one slow call or for a whole trace. */
#ifndef XG_ANALYZE_TAIL_CALL_TREE_H
#define XG_ANALYZE_TAIL_CALL_TREE_H

#include "plan/dataset.h"
#include "profile/stacks.h"

/* The calls of one function from one branch. */
typedef struct {
  uint32_t function; /* XG_ROOT for calls that were lumped together, as too many to tell apart */
  uint32_t depth;    /* from 0 */
  uint64_t calls;
  double self, total;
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
/* The same for all the calls in a dataset's traces, however many distinct stacks they have. */
xg_error *xg_call_tree_of_traces(xg_dataset *dataset, const xg_profile *profile,
                                 xg_tree_limits limits, xg_call_tree *tree);

/* Grows stacks from calls. Set the first two members, and zero the rest. */
typedef struct {
  size_t room; /* stacks that come freely; as many again are shared out among the functions */
  size_t function_count;
  xg_stack_tree tree;
  xg_index known;     /* the stacks that are not lumps, by parent and function */
  uint32_t *rationed; /* by function: the stacks it has added since the room ran out */
} xg_tree_builder;

/* Where one thread stands in the tree. Zeroed is the root. */
typedef struct {
  uint32_t stack;
  uint32_t lumped; /* frames that share `stack` */
} xg_tree_cursor;

xg_error *xg_tree_builder_enter(xg_tree_builder *builder, xg_tree_cursor *cursor,
                                const xg_call *call);
void xg_tree_builder_leave(xg_tree_builder *builder, xg_tree_cursor *cursor, const xg_call *call);
void xg_tree_builder_clear(xg_tree_builder *builder);

#endif

/* Builds the tree of distinct call stacks. */
#ifndef XG_PROFILE_STACKS_H
#define XG_PROFILE_STACKS_H

#include "profile/profile.h"
#include "support/containers/index.h"

/* Zeroed is empty. */
typedef struct {
  xg_stack *stacks;
  size_t count, capacity;
  xg_index children;
  /* If `room` is set, that many stacks come freely, and as many again are shared out among the
   * functions. Any more are lumped into a stack whose function is the root. */
  size_t room, function_count;
  uint32_t *rationed; /* by function: the stacks it has added since the room ran out */
} xg_stack_tree;

/* Finds or adds the stack that has `function` on top of `parent`. May move the others. */
xg_error *xg_stack_tree_child(xg_stack_tree *tree, uint32_t parent, uint32_t function,
                              uint32_t thread, uint32_t *child);
/* The same, on the thread and in the process of `like`. */
xg_error *xg_stack_tree_child_like(xg_stack_tree *tree, uint32_t parent, uint32_t function,
                                   const xg_stack *like, uint32_t *child);
void xg_stack_tree_clear(xg_stack_tree *tree);

/* Copies the stacks that have a call in or above them, with siblings by thread and then by
 * function. Release `*out` with g_free. */
xg_error *xg_stack_tree_sorted(const xg_stack_tree *tree, xg_stack **out, size_t *count);
/* Moves the stacks into the profile and clears the tree. */
void xg_stack_tree_hand_over(xg_stack_tree *tree, xg_profile *profile);

/* For inputs that consist of stacks. The first sets each stack's sum from the self times at and
 * above it. The second makes the edges, and gives them and the functions count, sum, self and
 * total. */
xg_error *xg_stacks_add_up(xg_profile *profile);
xg_error *xg_stacks_derive_graph(xg_profile *profile);
/* The reverse of xg_stacks_add_up: sets the self time of each stack from the sums. */
void xg_stacks_find_self(xg_profile *profile);

#endif

#include "analyze/stacks/call_tree.h"

#include "support/containers/array.h"

#include <stdlib.h>

typedef struct {
  double total;
  uint32_t stack;
} ranked_stack;

/* A parent is no shorter than its child and has a lower index, so it always comes first. */
static int longest_first(const void *left, const void *right) {
  const ranked_stack *a = left, *b = right;
  return a->total != b->total ? XG_COMPARE(b->total, a->total) : XG_COMPARE(a->stack, b->stack);
}

/* Totals are made from self times, so that a call that never ended still spans its callees. */
static ranked_stack *rank_stacks(const xg_stack *stacks, size_t count) {
  ranked_stack *ranked = g_new0(ranked_stack, count);
  for (size_t i = 0; i < count; i++)
    ranked[i] = (ranked_stack){(double)stacks[i].self, (uint32_t)i};
  for (size_t i = count; i-- > 1;)
    ranked[stacks[i].parent].total += ranked[i].total;
  qsort(ranked, count, sizeof *ranked, longest_first);
  return ranked;
}

typedef struct {
  uint32_t size; /* of its subtree, in kept branches */
  uint32_t next; /* the index for its next child */
  uint32_t depth;
} layout;

xg_call_tree xg_call_tree_of_stacks(const xg_stack *stacks, size_t count, xg_tree_limits limits) {
  if (count < 2)
    return (xg_call_tree){0};
  ranked_stack *ranked = rank_stacks(stacks, count);
  size_t kept = 0; /* ranked[1] to ranked[kept]; the root stands before them */
  while (kept < MIN(count - 1, limits.branches) &&
         ranked[kept + 1].total >= limits.share * ranked[0].total)
    kept++;

  layout *layouts = g_new0(layout, count);
  for (size_t i = kept; i > 0; i--) {
    uint32_t stack = ranked[i].stack;
    layouts[stacks[stack].parent].size += ++layouts[stack].size;
  }
  xg_call_tree tree = {g_new(xg_branch, kept), kept, count - 1 - kept};
  for (size_t i = 1; i <= kept; i++) {
    const xg_stack *stack = &stacks[ranked[i].stack];
    layout *own = &layouts[ranked[i].stack], *parent = &layouts[stack->parent];
    tree.branches[parent->next] =
        (xg_branch){stack->function, parent->depth,  stack->count,       (double)stack->self,
                    ranked[i].total, stack->sampled, stack->self_sampled};
    own->depth = parent->depth + 1;
    own->next = parent->next + 1;
    parent->next += own->size;
  }
  g_free(layouts);
  g_free(ranked);
  return tree;
}

#include "profile/stacks.h"

#include "support/containers/array.h"
#include "support/limits.h"

#include <stdlib.h>

/* Once the room is used up each function gets an equal ration, so one recursion cannot take it all.
 */
static bool has_room_for(xg_stack_tree *tree, uint32_t function) {
  if (!tree->room || tree->count < tree->room || function == XG_ROOT)
    return true;
  if (!tree->rationed)
    tree->rationed = g_new0(uint32_t, tree->function_count);
  bool allowed = tree->rationed[function] <= tree->room / tree->function_count;
  tree->rationed[function] += allowed;
  return allowed;
}

xg_error *xg_stack_tree_child(xg_stack_tree *tree, uint32_t parent, uint32_t function,
                              uint32_t thread, uint32_t *child) {
  return xg_stack_tree_child_like(tree, parent, function, &(xg_stack){.thread = thread}, child);
}

/* Only the root's children differ by thread. Function indexes leave the top bit free. */
static uint64_t key_at_root(const xg_stack_tree *tree, uint32_t function, const xg_stack *like) {
  for (uint32_t owner = xg_hash(xg_pair(like->process, like->thread));; owner++) {
    uint64_t key = xg_pair(function | 1u << 31, owner);
    uint32_t found = xg_index_find(&tree->children, key);
    if (!found || (tree->stacks[found].thread == like->thread &&
                   tree->stacks[found].process == like->process))
      return key;
  }
}

xg_error *xg_stack_tree_child_like(xg_stack_tree *tree, uint32_t parent, uint32_t function,
                                   const xg_stack *like, uint32_t *child) {
  uint64_t key = parent == XG_ROOT ? key_at_root(tree, function, like) : xg_pair(function, parent);
  bool in_lump = tree->room && parent != XG_ROOT && tree->stacks[parent].function == XG_ROOT;
  *child = in_lump ? parent : xg_index_find(&tree->children, key);
  if (*child)
    return NULL;
  if (!has_room_for(tree, function))
    return xg_stack_tree_child_like(tree, parent, XG_ROOT, like, child);
  if (tree->count > XG_MAX_STACKS)
    return xg_fail("more than %d distinct call stacks, which is the limit; narrow them with "
                   "--depth or --focus",
                   XG_MAX_STACKS);
  if (!XG_RESERVE(tree->stacks, tree->capacity, tree->count + 2))
    return xg_fail_memory();
  if (!tree->count)
    tree->stacks[tree->count++] = (xg_stack){0};
  *child = (uint32_t)tree->count++;
  tree->stacks[*child] = (xg_stack){
      .parent = parent, .function = function, .thread = like->thread, .process = like->process};
  return xg_index_add(&tree->children, key, *child) ? NULL : xg_fail_memory();
}

void xg_stack_tree_clear(xg_stack_tree *tree) {
  g_free(tree->stacks);
  g_free(tree->rationed);
  xg_index_clear(&tree->children);
  *tree = (xg_stack_tree){0};
}

void xg_stack_tree_hand_over(xg_stack_tree *tree, xg_profile *profile) {
  profile->stacks = tree->count ? g_steal_pointer(&tree->stacks) : g_new0(xg_stack, 1);
  profile->stack_count = MAX(tree->count, 1);
  xg_stack_tree_clear(tree);
}

xg_error *xg_stacks_add_up(xg_profile *profile) {
  xg_stack *stacks = profile->stacks;
  for (size_t i = 0; i < profile->stack_count; i++)
    stacks[i].sum = stacks[i].self;
  for (size_t i = profile->stack_count; i-- > 1;) {
    uint64_t *sum = &stacks[stacks[i].parent].sum;
    if (!g_uint64_checked_add(sum, *sum, stacks[i].sum))
      return xg_fail_overflow();
  }
  stacks[XG_ROOT].sum = 0;
  return NULL;
}

void xg_stacks_find_self(xg_profile *profile) {
  xg_stack *stacks = profile->stacks;
  for (size_t i = 1; i < profile->stack_count; i++) {
    stacks[i].self = stacks[i].sum;
    stacks[stacks[i].parent].self -= MIN(stacks[stacks[i].parent].self, stacks[i].sum);
  }
}

static bool add_stack(xg_calls *calls, const xg_stack *stack, bool outermost) {
  calls->open += stack->open;
  calls->total += outermost ? stack->sum : 0;
  return g_uint64_checked_add(&calls->count, calls->count, stack->count) &&
         g_uint64_checked_add(&calls->self, calls->self, stack->self) &&
         g_uint64_checked_add(&calls->sum, calls->sum, stack->sum);
}

static xg_error *add_to_graph(xg_profile *profile, xg_index *edges, const xg_stack *stack,
                              bool outermost) {
  uint32_t caller = profile->stacks[stack->parent].function;
  xg_edge *edge;
  xg_error *error = xg_profile_find_or_add_edge(profile, edges, caller, stack->function, &edge);
  if (error)
    return error;
  bool fits = add_stack(&edge->calls, stack, outermost) &&
              add_stack(&profile->functions[stack->function].calls, stack, outermost);
  return fits ? NULL : xg_fail_overflow();
}

xg_error *xg_stacks_derive_graph(xg_profile *profile) {
  const xg_stack *stacks = profile->stacks;
  uint32_t *first_child = g_new0(uint32_t, profile->stack_count);
  uint32_t *next_sibling = g_new0(uint32_t, profile->stack_count);
  for (size_t i = profile->stack_count; i-- > 1;) {
    next_sibling[i] = first_child[stacks[i].parent];
    first_child[stacks[i].parent] = (uint32_t)i;
  }

  /* A depth-first walk, to know which functions are already on the stack. */
  uint32_t *on_stack = g_new0(uint32_t, profile->function_count);
  xg_index edges = {0};
  xg_error *error = NULL;
  for (uint32_t at = first_child[XG_ROOT]; at && !error;) {
    error = add_to_graph(profile, &edges, &stacks[at], on_stack[stacks[at].function]++ == 0);
    uint32_t next = first_child[at];
    for (; !next && at; at = stacks[at].parent) {
      on_stack[stacks[at].function]--;
      next = next_sibling[at];
    }
    at = next;
  }
  xg_index_clear(&edges);
  g_free(on_stack);
  g_free(next_sibling);
  g_free(first_child);
  return error;
}

static int compare_siblings(const void *left, const void *right) {
  const xg_stack *a = left, *b = right;
  uint64_t a_owner = xg_pair(a->thread, a->process), b_owner = xg_pair(b->thread, b->process);
  return a_owner != b_owner ? XG_COMPARE(a_owner, b_owner) : XG_COMPARE(a->function, b->function);
}

xg_error *xg_stack_tree_sorted(const xg_stack_tree *tree, xg_stack **out, size_t *count) {
  const size_t most = MAX(tree->count, 1);
  xg_stack *sorted = *out = g_try_new0(xg_stack, most);
  uint32_t *first_child = g_try_new0(uint32_t, 2 * most), *next_sibling = first_child + most;
  *count = sorted != NULL;
  if (!sorted || !first_child) {
    g_free(first_child);
    return xg_fail_memory();
  }
  for (uint32_t i = (uint32_t)most; i-- > 1;) {
    const xg_stack *stack = &tree->stacks[i];
    if (stack->count || stack->open || stack->self || first_child[i]) {
      next_sibling[i] = first_child[stack->parent];
      first_child[stack->parent] = i;
    }
  }
  /* Breadth first. Until its children are in, a stack has its old index in place of `open`. */
  for (uint32_t at = 0; at < *count; at++) {
    size_t first = *count, old = sorted[at].open;
    sorted[at].open = old ? tree->stacks[old].open : 0;
    for (uint32_t child = first_child[old]; child; child = next_sibling[child]) {
      sorted[*count] = tree->stacks[child];
      sorted[*count].parent = at;
      sorted[(*count)++].open = child;
    }
    qsort(sorted + first, *count - first, sizeof *sorted, compare_siblings);
  }
  g_free(first_child);
  return NULL;
}

#include "analyze/tail/call_tree.h"

#include "support/containers/array.h"

#include <stdlib.h>

enum { TRACE_ROOM = 200000 };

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
  uint32_t next; /* the place for its next child */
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
    tree.branches[parent->next] = (xg_branch){stack->function, parent->depth, stack->count,
                                              (double)stack->self, ranked[i].total};
    own->depth = parent->depth + 1;
    own->next = parent->next + 1;
    parent->next += own->size;
  }
  g_free(layouts);
  g_free(ranked);
  return tree;
}

static xg_error *add_stack(xg_tree_builder *builder, xg_tree_cursor *cursor, uint32_t function) {
  /* Rationing keeps one busy recursion from taking the room of all that runs after it. */
  if (builder->tree.count >= builder->room) {
    if (!builder->rationed)
      builder->rationed = g_new0(uint32_t, builder->function_count);
    cursor->lumped = builder->rationed[function] > builder->room / builder->function_count;
    builder->rationed[function] += !cursor->lumped;
  }
  uint32_t parent = cursor->stack;
  xg_error *error = xg_stack_tree_child(&builder->tree, parent, cursor->lumped ? XG_ROOT : function,
                                        0, &cursor->stack);
  if (!error && !cursor->lumped &&
      !xg_index_add(&builder->known, xg_pair(parent, function), cursor->stack))
    error = xg_fail_memory();
  return error;
}

xg_error *xg_tree_builder_enter(xg_tree_builder *builder, xg_tree_cursor *cursor,
                                const xg_call *call) {
  if (cursor->lumped) {
    cursor->lumped++;
    return NULL;
  }
  uint32_t known = xg_index_find(&builder->known, xg_pair(cursor->stack, call->function));
  if (!known)
    return add_stack(builder, cursor, call->function);
  cursor->stack = known;
  return NULL;
}

void xg_tree_builder_leave(xg_tree_builder *builder, xg_tree_cursor *cursor, const xg_call *call) {
  xg_stack *stack = &builder->tree.stacks[cursor->stack];
  stack->count += !call->open;
  stack->self += call->self;
  if (!cursor->lumped || !--cursor->lumped)
    cursor->stack = stack->parent;
}

void xg_tree_builder_clear(xg_tree_builder *builder) {
  xg_stack_tree_clear(&builder->tree);
  xg_index_clear(&builder->known);
  g_clear_pointer(&builder->rationed, g_free);
}

typedef struct {
  xg_tree_builder builder;
  GArray *cursors; /* by thread */
} trace_tree;

static xg_error *enter(void *context, xg_call *call) {
  trace_tree *job = context;
  if (call->thread_index >= job->cursors->len)
    g_array_set_size(job->cursors, call->thread_index + 1);
  return xg_tree_builder_enter(
      &job->builder, &g_array_index(job->cursors, xg_tree_cursor, call->thread_index), call);
}

static xg_error *leave(void *context, const xg_call *call) {
  trace_tree *job = context;
  xg_tree_builder_leave(&job->builder,
                        &g_array_index(job->cursors, xg_tree_cursor, call->thread_index), call);
  return NULL;
}

xg_error *xg_call_tree_of_traces(xg_dataset *dataset, const xg_profile *profile,
                                 xg_tree_limits limits, xg_call_tree *tree) {
  trace_tree job = {{.room = TRACE_ROOM, .function_count = profile->function_count},
                    g_array_new(FALSE, TRUE, sizeof(xg_tree_cursor))};
  xg_error *error = xg_dataset_observe(
      dataset, profile, &(xg_observer){.enter = enter, .leave = leave, .context = &job});
  if (!error)
    *tree = xg_call_tree_of_stacks(job.builder.tree.stacks, job.builder.tree.count, limits);
  xg_tree_builder_clear(&job.builder);
  g_array_unref(job.cursors);
  return error;
}

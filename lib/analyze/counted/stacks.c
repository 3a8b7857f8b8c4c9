#include "analyze/counted/stacks.h"

#include "analyze/counted/shares.h"

typedef struct {
  double waited;
  xg_sample_basis basis; /* without its running time */
} owner_row;

/* The samples that move time from one stack to another. The root stands for neither. */
typedef struct {
  uint32_t from, to;
  double weight;
} share_row;

xg_error *xg_stack_above(xg_stack_tree *tree, uint32_t parent, uint32_t function, uint32_t *child) {
  const bool at_root = parent & XG_OF_THREAD;
  return xg_stack_tree_child(tree, at_root ? XG_ROOT : parent, function,
                             at_root ? parent - XG_OF_THREAD : 0, child);
}

static uint32_t plain(uint32_t stack) {
  return stack & XG_OF_THREAD ? XG_ROOT : stack;
}

static xg_error *add_sample(xg_counted_stacks *counted, xg_stack_tree *tree, uint32_t stack,
                            const xg_batch *batch, const xg_log_detail *sample) {
  uint32_t top = stack;
  for (uint32_t i = 0; sample->counts && i < sample->frame_count; i++) {
    xg_error *error = xg_stack_above(tree, top, xg_frames_of(batch, sample)[i], &top);
    if (error)
      return error;
    tree->stacks[top].sampled = tree->stacks[top].self_sampled = true;
  }
  const uint32_t from = sample->owner_counts ? plain(stack) : XG_ROOT;
  const uint32_t to = sample->counts ? plain(top) : XG_ROOT;
  if (from == to)
    return NULL;
  share_row *share = xg_keyed_row(&counted->shares, xg_pair(from, to), sizeof *share);
  if (!share)
    return xg_fail_memory();
  *share = (share_row){from, to, share->weight + (double)sample->amount};
  return NULL;
}

xg_error *xg_counted_stacks_add(xg_counted_stacks *counted, xg_stack_tree *tree, uint32_t stack,
                                xg_clock clock, const xg_batch *batch, const xg_call *wait) {
  const xg_log_detail *detail = wait->flags & XG_DETAIL ? xg_detail_of(batch, wait) : NULL;
  if ((wait->flags & XG_MUTED) || (!detail && !xg_clock_counts_wait(clock, wait->function)))
    return NULL;
  if (detail && detail->kind != XG_SAMPLE_DETAIL) {
    counted->placement = counted->placement ? counted->placement : xg_placement_create();
    return xg_placement_add(counted->placement, stack, batch, detail);
  }
  owner_row *owner = xg_keyed_row(&counted->owners, stack, sizeof *owner);
  if (!owner)
    return xg_fail_memory();
  owner->waited += (double)wait->duration;
  if (detail && detail->owner_counts)
    xg_add_to_basis(&owner->basis, detail);
  return detail && !detail->in_recorder ? add_sample(counted, tree, stack, batch, detail) : NULL;
}

static void share_out(xg_counted_stacks *counted, xg_stack_tree *tree, double usual_scale) {
  double *changes = g_new0(double, tree->count);
  const share_row *shares = counted->shares.rows;
  for (size_t i = 0; i < counted->shares.count; i++) {
    const uint32_t from = shares[i].from;
    double scale = usual_scale;
    if (from) {
      owner_row owner =
          ((owner_row *)counted->owners.rows)[xg_index_find(&counted->owners.numbers, from) - 1];
      owner.basis.running = (double)tree->stacks[from].self - owner.waited;
      scale = xg_sample_scale(owner.basis);
      tree->stacks[from].self_sampled = true;
    }
    changes[from] -= floor(scale * shares[i].weight);
    changes[shares[i].to] += floor(scale * shares[i].weight);
  }
  for (size_t i = 1; i < tree->count; i++)
    tree->stacks[i].self = xg_add_ticks(tree->stacks[i].self, changes[i]);
  for (size_t i = tree->count; i-- > 1;) {
    xg_stack *stack = &tree->stacks[i];
    stack->sum = xg_add_ticks(stack->sum, changes[i]);
    changes[stack->parent] += changes[i];
  }
  g_free(changes);
}

/* A later pass knows only the functions that the first one kept. */
static xg_error *enter(void *context, uint32_t place, uint32_t function, uint32_t *inner) {
  xg_stack_tree *tree = context;
  *inner = place;
  return function == XG_ROOT || (tree->function_count && function >= tree->function_count)
             ? NULL
             : xg_stack_above(tree, place, function, inner);
}

static xg_error *count(void *context, uint32_t place, uint32_t callee, uint64_t calls) {
  xg_stack_tree *tree = context;
  uint32_t inner;
  xg_error *error = enter(tree, place, callee, &inner);
  if (!error && inner != place) {
    tree->stacks[inner].count += calls;
    tree->stacks[inner].sampled = tree->stacks[inner].self_sampled = true;
  }
  return error;
}

xg_error *xg_counted_stacks_finish(xg_counted_stacks *counted, xg_stack_tree *tree,
                                   double usual_scale) {
  if (counted->shares.count)
    share_out(counted, tree, usual_scale);
  return counted->placement
             ? xg_placement_finish(counted->placement, &(xg_placer){enter, count, tree})
             : NULL;
}

void xg_counted_stacks_clear(xg_counted_stacks *counted) {
  xg_keyed_clear(&counted->owners);
  xg_keyed_clear(&counted->shares);
  xg_placement_free(counted->placement);
  *counted = (xg_counted_stacks){0};
}

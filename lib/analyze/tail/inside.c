/* The tree has limited room, which goes to the stacks that come first, so it is built in order. */
#include "analyze/tail/inside.h"

#include "support/containers/array.h"

#include <stdatomic.h>

enum { ROOM = 50000 };

struct xg_inside {
  xg_call_place call;
  uint32_t function;
  bool *sighted; /* by worker: whether its batch may have the start of the call */
  bool in_input;
  atomic_bool finished;
  xg_stack_tree tree;
  XG_LIST(uint32_t) stacks; /* of the frames from the call up, while it lasts */
  const xg_call **path;
  size_t path_capacity;
};

xg_inside *xg_inside_create(xg_call_place call, uint32_t function, size_t function_count,
                            unsigned workers) {
  xg_inside *inside = g_new(xg_inside, 1);
  *inside = (xg_inside){.call = call,
                        .function = function,
                        .sighted = g_new0(bool, workers),
                        .tree = {.room = ROOM, .function_count = function_count}};
  return inside;
}

void xg_inside_free(xg_inside *inside) {
  if (!inside)
    return;
  xg_stack_tree_clear(&inside->tree);
  g_free(inside->stacks.items);
  g_free(inside->path);
  g_free(inside->sighted);
  g_free(inside);
}

static bool is_on_thread(const xg_inside *inside, const xg_strand *strand) {
  return inside->in_input && strand->thread == inside->call.thread &&
         strand->process == inside->call.process;
}

static bool begins_like(const xg_inside *inside, const xg_strand *strand, const xg_call *call) {
  return xg_times_of(strand, call).start == inside->call.start &&
         call->depth == inside->call.depth && call->function == inside->function &&
         !(call->flags & XG_WAIT);
}

static bool may_begin_in(const xg_inside *inside, const xg_strand *strand) {
  const uint64_t start = inside->call.start;
  const xg_times *each = strand->times + strand->earlier, *end = strand->times + strand->count;
  while (each < end && each->start != start)
    each++;
  return each < end;
}

static xg_error *look_out(void *state, unsigned worker, xg_batch *batch) {
  xg_inside *inside = state;
  bool sighted = false;
  XG_EACH_STRAND(strand, batch) {
    sighted |= !inside->finished && is_on_thread(inside, strand) && may_begin_in(inside, strand);
  }
  inside->sighted[worker] = sighted;
  return NULL;
}

static xg_error *enter(void *context, const xg_strand *strand, const xg_call *call) {
  xg_inside *inside = context;
  size_t height = inside->stacks.count;
  if (height ? call->flags & XG_WAIT : inside->finished || !begins_like(inside, strand, call))
    return NULL;
  if (!XG_ROOM_FOR(inside->stacks, 1))
    return xg_fail_memory();
  uint32_t *stacks = inside->stacks.items;
  inside->stacks.count++;
  return xg_stack_tree_child(&inside->tree, height ? stacks[height - 1] : XG_ROOT, call->function,
                             0, &stacks[height]);
}

static xg_error *leave(void *context, const xg_strand *strand, const xg_call *call) {
  (void)strand;
  xg_inside *inside = context;
  if (!inside->stacks.count || (call->flags & XG_WAIT))
    return NULL;
  xg_stack *stack = &inside->tree.stacks[inside->stacks.items[--inside->stacks.count]];
  if (!(call->flags & XG_NO_SAMPLE)) {
    stack->count++;
    stack->self += call->self;
  }
  if (inside->stacks.count)
    return NULL;
  /* Where the clock stands still, a shorter call can begin at the same moment. */
  inside->finished = call->duration == inside->call.duration;
  if (!inside->finished) {
    size_t function_count = inside->tree.function_count;
    xg_stack_tree_clear(&inside->tree);
    inside->tree = (xg_stack_tree){.room = ROOM, .function_count = function_count};
  }
  return NULL;
}

static xg_error *follow(void *state, unsigned worker, xg_batch *batch) {
  xg_inside *inside = state;
  if (!inside->sighted[worker] && !inside->stacks.count)
    return NULL;
  if (!XG_RESERVE(inside->path, inside->path_capacity, batch->levels))
    return xg_fail_memory();
  xg_error *error = NULL;
  for (size_t i = 0; i < batch->strand_count && !error; i++)
    if (is_on_thread(inside, &batch->strands[i]))
      error = xg_walk(&batch->strands[i], inside->path, (xg_walker){enter, leave, inside});
  return error;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)origin;
  xg_inside *inside = state;
  inside->in_input = input == inside->call.input;
}

xg_reducer xg_inside_reducer(xg_inside *inside) {
  return (xg_reducer){.take = look_out,
                      .ordered_after = follow,
                      .begin_input = begin_input,
                      .state = inside,
                      .timed = true};
}

xg_call_tree xg_inside_tree(const xg_inside *inside, xg_tree_limits limits) {
  return xg_call_tree_of_stacks(inside->tree.stacks, inside->tree.count, limits);
}

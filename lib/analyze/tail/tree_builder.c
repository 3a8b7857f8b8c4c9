/* The tree has limited room, which goes to the stacks that come first, so it is built in order. */
#include "analyze/tail/tree_builder.h"

#include "analyze/counted/stacks.h"
#include "replay/events.h"
#include "replay/transform/queues.h"
#include "support/containers/array.h"

#include <stdatomic.h>

enum { ROOM = 50000 };

struct xg_tree_builder {
  xg_call_ref call;
  uint32_t function;
  bool *may_start; /* by worker: whether its batch may have the start of the call */
  bool in_input;
  atomic_bool finished;
  const xg_profile *profile;
  const xg_batch *batch;
  xg_stack_tree tree;
  xg_counted_stacks counted;
  XG_LIST(uint32_t) stacks; /* of the frames from the call up, while it lasts */
  const xg_call **path;
  size_t path_capacity;
};

xg_tree_builder *xg_tree_builder_create(xg_call_ref call, uint32_t function,
                                        const xg_profile *profile, unsigned workers) {
  xg_tree_builder *builder = g_new(xg_tree_builder, 1);
  *builder = (xg_tree_builder){.call = call,
                               .function = function,
                               .may_start = g_new0(bool, workers),
                               .profile = profile,
                               .tree = {.room = ROOM, .function_count = profile->function_count}};
  return builder;
}

static void free_builder(void *each) {
  xg_tree_builder *builder = each;
  xg_stack_tree_clear(&builder->tree);
  xg_counted_stacks_clear(&builder->counted);
  g_free(builder->stacks.items);
  g_free(builder->path);
  g_free(builder->may_start);
  g_free(builder);
}

GPtrArray *xg_tree_builders_create(void) {
  return g_ptr_array_new_with_free_func(free_builder);
}

static bool is_on_thread(const xg_tree_builder *builder, const xg_strand *strand) {
  return builder->in_input && strand->thread == builder->call.thread &&
         strand->process == builder->call.process;
}

static bool begins_like(const xg_tree_builder *builder, const xg_strand *strand,
                        const xg_call *call) {
  return xg_times_of(strand, call).start == builder->call.start &&
         call->depth == builder->call.depth && call->function == builder->function &&
         !(call->flags & (XG_WAIT | XG_ENCLOSING));
}

static bool may_begin_in(const xg_tree_builder *builder, const xg_strand *strand) {
  const uint64_t start = builder->call.start;
  const xg_times *each = strand->times + strand->earlier, *end = strand->times + strand->count;
  while (each < end && each->start != start)
    each++;
  return each < end;
}

static xg_span starts_in(const xg_strand *strand) {
  xg_span starts = {UINT64_MAX, 0};
  for (uint32_t i = strand->earlier; i < strand->count; i++)
    starts = (xg_span){MIN(starts.first, strand->times[i].start),
                       MAX(starts.last, strand->times[i].start)};
  return starts;
}

static xg_error *look_for_starts(void *state, unsigned worker, xg_batch *batch) {
  const GPtrArray *builders = state;
  for (guint i = 0; i < builders->len; i++)
    ((xg_tree_builder *)builders->pdata[i])->may_start[worker] = false;
  XG_EACH_STRAND(strand, batch) {
    const xg_span starts = starts_in(strand);
    for (guint i = 0; i < builders->len; i++) {
      xg_tree_builder *builder = builders->pdata[i];
      builder->may_start[worker] |= !builder->finished && is_on_thread(builder, strand) &&
                                    builder->call.start >= starts.first &&
                                    builder->call.start <= starts.last &&
                                    may_begin_in(builder, strand);
    }
  }
  return NULL;
}

static xg_error *enter(void *context, const xg_strand *strand, const xg_call *call) {
  xg_tree_builder *builder = context;
  size_t height = builder->stacks.count;
  if (!height && (builder->finished || !begins_like(builder, strand, call)))
    return NULL;
  if ((call->flags & XG_DETAIL) &&
      xg_detail_of(builder->batch, call)->kind == XG_UNPLACED_COUNT_DETAIL)
    return NULL;
  if (call->flags & XG_WAIT)
    return xg_counted_stacks_add(&builder->counted, &builder->tree,
                                 builder->stacks.items[height - 1],
                                 builder->profile->recording.clock, builder->batch, call);
  if (!XG_ROOM_FOR(builder->stacks, 1))
    return xg_fail_memory();
  uint32_t *stacks = builder->stacks.items;
  builder->stacks.count++;
  return xg_stack_tree_child(&builder->tree, height ? stacks[height - 1] : XG_ROOT, call->function,
                             0, &stacks[height]);
}

static xg_error *leave(void *context, const xg_strand *strand, const xg_call *call) {
  (void)strand;
  xg_tree_builder *builder = context;
  if (!builder->stacks.count || (call->flags & XG_WAIT))
    return NULL;
  xg_stack *stack = &builder->tree.stacks[builder->stacks.items[--builder->stacks.count]];
  if (!(call->flags & XG_NO_SAMPLE & ~XG_ENCLOSING)) {
    stack->count += !(call->flags & XG_ENCLOSING);
    stack->self += call->self + (builder->stacks.count ? 0 : xg_queued(builder->batch, call));
  }
  if (builder->stacks.count)
    return NULL;
  /* Where the clock stands still, a shorter call can begin at the same moment. */
  builder->finished = call->duration == builder->call.duration;
  if (!builder->finished) {
    size_t function_count = builder->tree.function_count;
    xg_counted_stacks_clear(&builder->counted);
    xg_stack_tree_clear(&builder->tree);
    builder->tree = (xg_stack_tree){.room = ROOM, .function_count = function_count};
  }
  return NULL;
}

static xg_error *follow(xg_tree_builder *builder, unsigned worker, xg_batch *batch) {
  if (!builder->may_start[worker] && !builder->stacks.count)
    return NULL;
  if (!XG_RESERVE(builder->path, builder->path_capacity, batch->levels))
    return xg_fail_memory();
  builder->batch = batch;
  xg_error *error = NULL;
  for (size_t i = 0; i < batch->strand_count && !error; i++)
    if (is_on_thread(builder, &batch->strands[i]))
      error = xg_walk(&batch->strands[i], builder->path, (xg_walker){enter, leave, builder});
  return error;
}

static xg_error *follow_all(void *state, unsigned worker, xg_batch *batch) {
  const GPtrArray *builders = state;
  xg_error *error = NULL;
  for (guint i = 0; i < builders->len && !error; i++)
    error = follow(builders->pdata[i], worker, batch);
  return error;
}

static void begin_input(void *state, size_t input, uint64_t origin) {
  (void)origin;
  const GPtrArray *builders = state;
  for (guint i = 0; i < builders->len; i++) {
    xg_tree_builder *builder = builders->pdata[i];
    builder->in_input = input == builder->call.input;
  }
}

xg_reducer xg_tree_builders_reducer(GPtrArray *builders) {
  return (xg_reducer){.take = look_for_starts,
                      .ordered_after = follow_all,
                      .begin_input = begin_input,
                      .state = builders,
                      .timed = true};
}

xg_error *xg_tree_builder_result(xg_tree_builder *builder, xg_tree_limits limits,
                                 xg_call_tree *tree) {
  xg_error *error = xg_counted_stacks_finish(&builder->counted, &builder->tree,
                                             builder->profile->recording.sample_scale);
  *tree = xg_call_tree_of_stacks(builder->tree.stacks, builder->tree.count, limits);
  return error;
}

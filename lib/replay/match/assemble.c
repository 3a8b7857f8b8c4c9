/* Makes a batch of the calls that pairing made and the frames that the join added. */
#include "replay/match/builder.h"

#include "support/hints.h"

#include <string.h>

/* The greatest depth that a call or a wait may have. */
static uint32_t find_deepest(const xg_batch_builder *builder, const xg_strand_parts *parts) {
  uint32_t deepest = 0;
  for (uint32_t i = parts->first_group; i < parts->end_group; i++)
    deepest =
        MAX(deepest, builder->groups.items[i].base_depth + builder->groups.items[i].height + 1);
  return deepest;
}

/* The stack of the current call, from the strand's base up. */
typedef struct {
  uint32_t *functions; /* by level */
  uint32_t *levels;    /* by function: the level of its latest call that was not recursive */
  uint32_t base;       /* the depth of level 0 */
  xg_log_detail *details;
} path;

/* Gives calls their depths, callers and recursion. Returns whether none is recursive or untimed. */
static bool link_calls(path stack, xg_call *call, const xg_call *end, uint32_t added_depth) {
  bool nonrecursive = true;
  for (; call < end; call++) {
    const uint32_t depth = call->depth + added_depth, function = call->function;
    const uint32_t below = depth - stack.base - 1;
    call->depth = depth;
    call->caller = stack.functions[below];
    call->flags &= ~(uint32_t)XG_RECURSIVE;
    if (XG_UNLIKELY(call->flags & (XG_WAIT | XG_UNTIMED))) {
      if (call->flags & XG_DETAIL)
        stack.details[call->self].owner = stack.details[call->self].origin = call->caller;
      if (call->flags & XG_WAIT)
        continue;
      nonrecursive = false;
    }
    /* The function is on the stack if its level is not above the caller's, and still holds it. As
     * two branches, that test would often be mispredicted. */
    const uint32_t level = stack.levels[function];
    if (XG_UNLIKELY(((stack.functions[level] ^ function) | (level > below)) == 0)) {
      call->flags |= XG_RECURSIVE;
      nonrecursive = false;
    } else {
      stack.levels[function] = below + 1;
    }
    stack.functions[below + 1] = function;
  }
  return nonrecursive;
}

/* Recursion depends only on which functions are beneath the base. So each gets one level, at the
 * start of the path. */
static bool link_strand(xg_batch_builder *builder, xg_strand *strand,
                        const xg_strand_parts *parts) {
  if (!XG_RESERVE(builder->path, builder->path_capacity,
                  (size_t)strand->beneath_count + strand->levels + 1))
    return false;
  const path stack = {builder->path, builder->levels, strand->calls->depth - strand->beneath_count,
                      builder->batch.details};
  for (uint32_t i = 0; i < strand->beneath_count; i++)
    stack.functions[stack.levels[strand->beneath[i]] = i] = strand->beneath[i];
  stack.functions[strand->beneath_count] = strand->calls->function;
  xg_call *const begun = strand->calls + strand->earlier, *next = begun;
  strand->nonrecursive = link_calls(stack, strand->calls + 1, begun, 0);
  for (uint32_t i = parts->first_group; i < parts->end_group; i++) {
    const xg_group *group = &builder->groups.items[i];
    xg_call *first = begun + (group->first_call - parts->first_call);
    strand->nonrecursive &=
        link_calls(stack, next, first, 0); /* what the join made of a loose event */
    next = begun + (group->end_call - parts->first_call);
    strand->nonrecursive &= link_calls(stack, first, next, group->base_depth);
  }
  return true;
}

static bool move_to_end(xg_batch_builder *builder, xg_strand_parts *parts, uint32_t room) {
  uint32_t count = parts->end_call - parts->first_call;
  if (!XG_ROOM_FOR(builder->calls, (size_t)room + count) ||
      !XG_RESERVE(builder->times, builder->time_capacity, builder->calls.count + room + count))
    return false;
  uint32_t first = (uint32_t)builder->calls.count + room;
  memcpy(builder->calls.items + first, builder->calls.items + parts->first_call,
         count * sizeof(xg_call));
  memcpy(builder->times + first, builder->times + parts->first_call, count * sizeof(xg_times));
  for (uint32_t i = parts->first_group; i < parts->end_group; i++) {
    builder->groups.items[i].first_call += first - parts->first_call;
    builder->groups.items[i].end_call += first - parts->first_call;
  }
  parts->first_call = first;
  builder->calls.count = parts->end_call = first + count;
  return true;
}

xg_error *xg_assemble(xg_batch_builder *builder) {
  xg_batch *batch = &builder->batch;
  if (!XG_COVER(builder->levels, builder->level_capacity, batch->function_count))
    return xg_fail_memory();
  batch->levels = 1;
  for (size_t i = 0; i < builder->strands.count; i++) {
    xg_strand *strand = &builder->strands.items[i];
    xg_strand_parts *parts = &builder->parts.items[i];
    uint32_t base = builder->earlier.items[parts->first_earlier + strand->earlier - 1].call.depth;
    uint32_t deepest = find_deepest(builder, parts);
    strand->levels = MAX(MAX(deepest, base) - base + 1, strand->earlier);
    batch->levels = MAX(batch->levels, strand->levels);
    if (strand->earlier > parts->room && !move_to_end(builder, parts, strand->earlier))
      return xg_fail_memory();
  }
  for (size_t i = 0; i < builder->strands.count; i++) {
    xg_strand *strand = &builder->strands.items[i];
    const xg_strand_parts *parts = &builder->parts.items[i];
    strand->calls = builder->calls.items + parts->first_call - strand->earlier;
    strand->count = strand->earlier + parts->end_call - parts->first_call;
    for (uint32_t j = 0; j < strand->earlier; j++) {
      const xg_timed_call *earlier = &builder->earlier.items[parts->first_earlier + j];
      builder->calls.items[parts->first_call - 1 - j] = earlier->call;
      builder->times[parts->first_call - 1 - j] = earlier->times;
    }
    strand->times = builder->timed ? builder->times + parts->first_call - strand->earlier : NULL;
    strand->going_on = builder->going_on.items + parts->first_going_on;
    strand->beneath = builder->beneath.items + parts->first_beneath;
    if (!link_strand(builder, strand, parts))
      return xg_fail_memory();
  }
  batch->strands = builder->strands.items;
  batch->strand_count = builder->strands.count;
  batch->call_count = builder->calls.count;
  batch->data = builder->data.items;
  return NULL;
}

/* Makes a batch of the calls that pairing made and the frames that the join added. */
#include "replay/match/draft.h"

#include "support/hints.h"

#include <string.h>

/* The greatest depth that a call or a wait may have. */
static uint32_t find_deepest(const xg_draft *draft, const xg_strand_parts *parts) {
  uint32_t deepest = 0;
  for (uint32_t i = parts->first_group; i < parts->end_group; i++)
    deepest = MAX(deepest, draft->groups.items[i].base_depth + draft->groups.items[i].height + 1);
  return deepest;
}

/* The way up from a strand's base. The functions beneath the base lie before `functions`. */
typedef struct {
  uint32_t *functions; /* by level */
  uint32_t *levels;    /* by function: where it was last put, and not recursively */
  uint32_t base;       /* the depth of level 0 */
} path;

/* Gives calls their depths, callers and recursion. Returns whether all are plain. */
static bool place_calls(path way, xg_call *call, const xg_call *end, uint32_t added_depth) {
  bool plain = true;
  for (; call < end; call++) {
    const uint32_t depth = call->depth + added_depth, function = call->function;
    const uint32_t below = depth - way.base - 1;
    call->depth = depth;
    call->caller = way.functions[below];
    call->flags &= ~(uint32_t)XG_RECURSIVE;
    if (XG_UNLIKELY(call->flags & (XG_WAIT | XG_UNTIMED))) {
      if (call->flags & XG_WAIT)
        continue;
      plain = false;
    }
    /* A level above the path is out of date. As a branch, that test would often be mispredicted. */
    const uint32_t level = way.levels[function];
    if (XG_UNLIKELY(((way.functions[level] ^ function) | (level > below)) == 0)) {
      call->flags |= XG_RECURSIVE;
      plain = false;
    } else {
      way.levels[function] = below + 1;
    }
    way.functions[below + 1] = function;
  }
  return plain;
}

/* The outermost frames beneath the base stand in for all of them, at the first levels of the path.
 */
static bool place_strand(xg_draft *draft, xg_strand *strand, const xg_strand_parts *parts) {
  if (!XG_RESERVE(draft->path, draft->path_capacity,
                  (size_t)strand->beneath_count + strand->levels + 1))
    return false;
  const path way = {draft->path, draft->levels, strand->calls->depth - strand->beneath_count};
  for (uint32_t i = 0; i < strand->beneath_count; i++)
    way.functions[way.levels[strand->beneath[i]] = i] = strand->beneath[i];
  way.functions[strand->beneath_count] = strand->calls->function;
  xg_call *const begun = strand->calls + strand->earlier, *next = begun;
  strand->plain = place_calls(way, strand->calls + 1, begun, 0);
  for (uint32_t i = parts->first_group; i < parts->end_group; i++) {
    const xg_group *group = &draft->groups.items[i];
    xg_call *first = begun + (group->first_call - parts->first_call);
    strand->plain &= place_calls(way, next, first, 0); /* what the join made of a loose event */
    next = begun + (group->end_call - parts->first_call);
    strand->plain &= place_calls(way, first, next, group->base_depth);
  }
  return true;
}

static bool move_to_end(xg_draft *draft, xg_strand_parts *parts, uint32_t room) {
  uint32_t count = parts->end_call - parts->first_call;
  if (!XG_ROOM_FOR(draft->calls, (size_t)room + count) ||
      !XG_RESERVE(draft->times, draft->time_capacity, draft->calls.count + room + count))
    return false;
  uint32_t first = (uint32_t)draft->calls.count + room;
  memcpy(draft->calls.items + first, draft->calls.items + parts->first_call,
         count * sizeof(xg_call));
  memcpy(draft->times + first, draft->times + parts->first_call, count * sizeof(xg_times));
  for (uint32_t i = parts->first_group; i < parts->end_group; i++) {
    draft->groups.items[i].first_call += first - parts->first_call;
    draft->groups.items[i].end_call += first - parts->first_call;
  }
  parts->first_call = first;
  draft->calls.count = parts->end_call = first + count;
  return true;
}

xg_error *xg_assemble(xg_draft *draft) {
  xg_batch *batch = &draft->batch;
  if (!XG_COVER(draft->levels, draft->level_capacity, batch->function_count))
    return xg_fail_memory();
  batch->levels = 1;
  for (size_t i = 0; i < draft->strands.count; i++) {
    xg_strand *strand = &draft->strands.items[i];
    xg_strand_parts *parts = &draft->parts.items[i];
    uint32_t base = draft->earlier.items[parts->first_earlier + strand->earlier - 1].call.depth;
    uint32_t deepest = find_deepest(draft, parts);
    strand->levels = MAX(MAX(deepest, base) - base + 1, strand->earlier);
    batch->levels = MAX(batch->levels, strand->levels);
    if (strand->earlier > parts->room && !move_to_end(draft, parts, strand->earlier))
      return xg_fail_memory();
  }
  for (size_t i = 0; i < draft->strands.count; i++) {
    xg_strand *strand = &draft->strands.items[i];
    const xg_strand_parts *parts = &draft->parts.items[i];
    strand->calls = draft->calls.items + parts->first_call - strand->earlier;
    strand->count = strand->earlier + parts->end_call - parts->first_call;
    for (uint32_t j = 0; j < strand->earlier; j++) {
      const xg_timed_call *earlier = &draft->earlier.items[parts->first_earlier + j];
      draft->calls.items[parts->first_call - 1 - j] = earlier->call;
      draft->times[parts->first_call - 1 - j] = earlier->times;
    }
    strand->times = draft->timed ? draft->times + parts->first_call - strand->earlier : NULL;
    strand->going_on = draft->going_on.items + parts->first_going_on;
    strand->beneath = draft->beneath.items + parts->first_beneath;
    if (!place_strand(draft, strand, parts))
      return xg_fail_memory();
  }
  batch->strands = draft->strands.items;
  batch->strand_count = draft->strands.count;
  batch->call_count = draft->calls.count;
  batch->arguments = draft->arguments.items;
  return NULL;
}

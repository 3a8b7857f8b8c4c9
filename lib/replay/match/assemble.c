/* Makes a batch of the calls that pairing made and the frames that the join added. */
#include "replay/match/draft.h"

#include <string.h>

void xg_draft_reset(xg_draft *draft) {
  draft->strands.count = draft->parts.count = draft->calls.count = draft->earlier.count = 0;
  draft->groups.count = draft->going_on.count = draft->beneath.count = draft->arguments.count = 0;
}

void xg_draft_clear(xg_draft *draft) {
  g_free(draft->strands.items);
  g_free(draft->parts.items);
  g_free(draft->calls.items);
  g_free(draft->earlier.items);
  g_free(draft->groups.items);
  g_free(draft->frames.items);
  g_free(draft->going_on.items);
  g_free(draft->beneath.items);
  g_free(draft->arguments.items);
  xg_known_functions_clear(&draft->known);
}

uint32_t xg_draft_add_argument(xg_draft *draft, uint64_t argument) {
  if (draft->arguments.count == UINT32_MAX >> XG_ARGUMENT_SHIFT ||
      !XG_ROOM_FOR(draft->arguments, 1))
    return 0;
  draft->arguments.items[draft->arguments.count++] = argument;
  return (uint32_t)draft->arguments.count << XG_ARGUMENT_SHIFT;
}

/* Returns the greatest depth that a call or a wait may have. */
static uint32_t set_depths(xg_draft *draft, const xg_strand_parts *parts) {
  uint32_t deepest = 0;
  xg_call *const calls = draft->calls.items;
  for (uint32_t i = parts->first_group; i < parts->end_group; i++) {
    const xg_group group = draft->groups.items[i];
    for (uint32_t j = group.first_call; j < group.end_call; j++)
      calls[j].depth += group.base_depth;
    deepest = MAX(deepest, group.base_depth + group.height + 1);
  }
  return deepest;
}

static bool move_to_end(xg_draft *draft, xg_strand_parts *parts, uint32_t room) {
  uint32_t count = parts->end_call - parts->first_call;
  if (!XG_ROOM_FOR(draft->calls, (size_t)room + count))
    return false;
  uint32_t first = (uint32_t)draft->calls.count + room;
  memcpy(draft->calls.items + first, draft->calls.items + parts->first_call,
         count * sizeof(xg_call));
  parts->first_call = first;
  draft->calls.count = parts->end_call = first + count;
  return true;
}

xg_error *xg_assemble(xg_draft *draft) {
  xg_batch *batch = &draft->batch;
  batch->levels = 1;
  for (size_t i = 0; i < draft->strands.count; i++) {
    xg_strand *strand = &draft->strands.items[i];
    xg_strand_parts *parts = &draft->parts.items[i];
    uint32_t base = draft->earlier.items[parts->first_earlier + strand->earlier - 1].depth;
    uint32_t deepest = set_depths(draft, parts);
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
    for (uint32_t j = 0; j < strand->earlier; j++)
      strand->calls[strand->earlier - 1 - j] = draft->earlier.items[parts->first_earlier + j];
    strand->going_on = draft->going_on.items + parts->first_going_on;
    strand->beneath = draft->beneath.items + parts->first_beneath;
  }
  batch->strands = draft->strands.items;
  batch->strand_count = draft->strands.count;
  batch->call_count = draft->calls.count;
  batch->arguments = draft->arguments.items;
  return NULL;
}

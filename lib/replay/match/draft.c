#include "replay/match/draft.h"

void xg_draft_reset(xg_draft *draft, bool timed) {
  draft->timed = timed;
  draft->strands.count = draft->parts.count = draft->calls.count = draft->earlier.count = 0;
  draft->groups.count = draft->going_on.count = draft->beneath.count = draft->arguments.count = 0;
}

void xg_draft_clear(xg_draft *draft) {
  g_free(draft->strands.items);
  g_free(draft->parts.items);
  g_free(draft->calls.items);
  g_free(draft->times);
  g_free(draft->earlier.items);
  g_free(draft->groups.items);
  g_free(draft->frames.items);
  g_free(draft->going_on.items);
  g_free(draft->beneath.items);
  g_free(draft->arguments.items);
  g_free(draft->path);
  g_free(draft->levels);
  g_free(draft->sequels);
  xg_known_functions_clear(&draft->known);
}

uint32_t xg_draft_add_argument(xg_draft *draft, uint64_t argument) {
  if (draft->arguments.count == UINT32_MAX >> XG_ARGUMENT_SHIFT ||
      !XG_ROOM_FOR(draft->arguments, 1))
    return 0;
  draft->arguments.items[draft->arguments.count++] = argument;
  return (uint32_t)draft->arguments.count << XG_ARGUMENT_SHIFT;
}

xg_call *xg_put_wait(xg_draft *draft, size_t index, const xg_event *event, uint64_t start,
                     uint32_t depth) {
  draft->times[index] = (xg_times){start, start + event->time};
  draft->calls.items[index] =
      (xg_call){.duration = event->time, .function = event->id, .depth = depth, .flags = XG_WAIT};
  return &draft->calls.items[index];
}

/* Threads take turns in a log. Putting each one's stretches together leaves far less loose. */
#include "replay/match/draft.h"

/* Enough places before a strand for the frames that usually end in it. */
enum { USUAL_EARLIER = 48 };
enum { RECENT_STRANDS = 16 };

/* A function that was unpatched inside a call has an entry without an exit, so its records cannot
 * be paired and hidden afterwards. Consecutive ones become one wait. */
static void drop_left_out(const xg_insight *insight, xg_event *events, xg_stretch *stretch) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < stretch->count; i++) {
    xg_event event = events[i];
    if (event.kind > XG_ARGUMENT || !xg_index_find(&insight->left_out, event.id))
      events[kept++] = event;
    else if (!xg_event_makes_call(&event))
      continue;
    else if (kept && events[kept - 1].kind == XG_WAITED && events[kept - 1].id == XG_IN_TRACER)
      events[kept - 1].time += insight->call_cost;
    else
      events[kept++] =
          (xg_event){.kind = XG_WAITED, .id = XG_IN_TRACER, .time = insight->call_cost};
  }
  stretch->count = kept;
}

/* The calls and frames are pointed to, so they get all their room at once. */
static bool make_room(xg_draft *draft, xg_piece *piece) {
  const size_t calls = piece->stretch_count + piece->event_count +
                       MIN(piece->event_count, USUAL_EARLIER * piece->stretch_count);
  return XG_RENEW(draft->calls.items, draft->calls.capacity, calls) &&
         XG_RENEW(draft->times, draft->time_capacity, calls) &&
         XG_RENEW(draft->frames.items, draft->frames.capacity, 2 * piece->event_count + 1) &&
         XG_ROOM_FOR(draft->parts, piece->stretch_count) &&
         XG_RESERVE(draft->sequels, draft->sequel_capacity, piece->stretch_count) &&
         XG_RESERVE(piece->events, piece->event_capacity, piece->event_count + 1);
}

static xg_strand_parts *strand_to_continue(const xg_draft *draft, const xg_stretch *stretch,
                                           size_t reach) {
  for (size_t i = draft->parts.count; i-- > draft->parts.count - MIN(draft->parts.count, reach);) {
    const xg_stretch *other = draft->parts.items[i].stretch;
    if (other->thread == stretch->thread && other->process == stretch->process)
      return other->muted == stretch->muted ? &draft->parts.items[i] : NULL;
  }
  return NULL;
}

bool xg_gather_strands(xg_draft *draft, xg_piece *piece, const xg_insight *insight) {
  if (!make_room(draft, piece))
    return false;
  for (uint32_t i = 0; i < piece->stretch_count; i++) {
    xg_stretch *stretch = &piece->stretches[i];
    if (insight->left_out.count)
      drop_left_out(insight, piece->events + stretch->first, stretch);
    if (!stretch->count)
      continue;
    xg_strand_parts *parts =
        strand_to_continue(draft, stretch, insight->in_file_order ? 1 : RECENT_STRANDS);
    if (parts) {
      draft->sequels[parts->last_stretch] = i;
    } else {
      parts = &draft->parts.items[draft->parts.count++];
      *parts = (xg_strand_parts){.stretch = stretch};
    }
    parts->last_stretch = i;
    draft->sequels[i] = 0;
    parts->event_count += stretch->count;
    parts->room = 1 + MIN(parts->event_count, USUAL_EARLIER);
  }
  return true;
}

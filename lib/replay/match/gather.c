/* Gathers each thread's stretches of a piece into one strand, so that fewer calls need the join. */
#include "replay/match/builder.h"

/* Slots to leave free before a strand, for the frames of earlier batches that end in it. */
enum { USUAL_EARLIER = 48 };
enum { RECENT_STRANDS = 16 };

/* A function that was unpatched inside a call has an entry without an exit, so its records cannot
 * be paired and hidden afterwards. Consecutive ones become one wait. */
static void drop_left_out(const xg_match_rules *rules, xg_event *events, xg_stretch *stretch) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < stretch->count; i++) {
    xg_event event = events[i];
    if (event.kind > XG_ARGUMENT || !xg_index_find(&rules->left_out, event.id))
      events[kept++] = event;
    else if (!xg_event_makes_call(&event))
      continue;
    else if (kept && events[kept - 1].kind == XG_WAITED && events[kept - 1].id == XG_IN_TRACER)
      events[kept - 1].time += rules->call_cost;
    else
      events[kept++] = (xg_event){.kind = XG_WAITED, .id = XG_IN_TRACER, .time = rules->call_cost};
  }
  stretch->count = kept;
}

/* Pairing keeps pointers to calls and frames, so their arrays must not grow later. */
static bool make_room(xg_batch_builder *builder, xg_piece *piece) {
  const size_t calls = piece->stretch_count + piece->event_count +
                       MIN(piece->event_count, USUAL_EARLIER * piece->stretch_count);
  return XG_RENEW(builder->calls.items, builder->calls.capacity, calls) &&
         XG_RENEW(builder->times, builder->time_capacity, calls) &&
         XG_RENEW(builder->frames.items, builder->frames.capacity, 2 * piece->event_count + 1) &&
         XG_ROOM_FOR(builder->parts, piece->stretch_count) &&
         XG_RESERVE(builder->next_stretches, builder->next_stretch_capacity,
                    piece->stretch_count) &&
         XG_RESERVE(piece->events, piece->event_capacity, piece->event_count + 1);
}

static xg_strand_parts *strand_to_continue(const xg_batch_builder *builder,
                                           const xg_stretch *stretch, size_t reach) {
  for (size_t i = builder->parts.count;
       i-- > builder->parts.count - MIN(builder->parts.count, reach);) {
    const xg_stretch *other = builder->parts.items[i].stretch;
    if (other->thread == stretch->thread && other->process == stretch->process)
      return other->muted == stretch->muted ? &builder->parts.items[i] : NULL;
  }
  return NULL;
}

bool xg_gather_strands(xg_batch_builder *builder, xg_piece *piece, const xg_match_rules *rules) {
  if (!make_room(builder, piece))
    return false;
  for (uint32_t i = 0; i < piece->stretch_count; i++) {
    xg_stretch *stretch = &piece->stretches[i];
    if (rules->left_out.count)
      drop_left_out(rules, piece->events + stretch->first, stretch);
    if (!stretch->count)
      continue;
    xg_strand_parts *parts =
        strand_to_continue(builder, stretch, rules->in_file_order ? 1 : RECENT_STRANDS);
    if (parts) {
      builder->next_stretches[parts->last_stretch] = i;
    } else {
      parts = &builder->parts.items[builder->parts.count++];
      *parts = (xg_strand_parts){.stretch = stretch};
    }
    parts->last_stretch = i;
    builder->next_stretches[i] = 0;
    parts->event_count += stretch->count;
    parts->room = 1 + MIN(parts->event_count, USUAL_EARLIER);
  }
  return true;
}

/* Pairs entries with exits, on a stack that begins empty. Any event that would need the real stack,
 * or a rule for recovering, is left loose for the join, and pairing begins afresh after it. */
#include "replay/match/draft.h"

/* Enough places before a strand for the frames that usually end in it. */
enum { USUAL_EARLIER = 48 };

typedef struct {
  xg_draft *draft;
  const xg_insight *insight;
  xg_registry *registry;
  xg_draft_frame *floor, *top; /* the floor stands for the unknown stack */
  xg_draft_frame *highest;
  xg_call *first, *next;
  const xg_event *first_event;
  uint32_t flags;
  bool jumps;
  bool after_loose_jump; /* may be, so the next event is for the join to judge */
} pairing;

static inline void push(xg_draft_frame *frame, xg_call *call, const xg_event *entry,
                        uint32_t function, uint32_t depth, uint32_t flags) {
  call->start = entry->time;
  call->function = function;
  call->depth = depth;
  call->flags = flags;
  *frame = (xg_draft_frame){call, 0, entry->id, 0};
}

static inline void pop(xg_draft_frame *frame, uint64_t time) {
  xg_call *call = frame->call;
  uint64_t duration = time - call->start;
  call->end = time;
  call->duration = duration;
  call->self = duration > frame->children ? duration - frame->children : 0;
  frame[-1].children += duration;
}

/* The hot loop. It stops at the first event that needs more than a push or a pop, or at `last`, and
 * returns it. */
G_GNUC_NO_INLINE static const xg_event *pair_ordinary(pairing *job, const xg_event *event,
                                                      const xg_event *last) {
  const xg_known_functions *known = &job->draft->known;
  const unsigned plain_exits = job->jumps ? 1 : 2;
  const uint32_t flags = job->flags;
  const uint32_t height = (uint32_t)(job->highest - job->floor);
  xg_draft_frame *top = job->top;
  uint32_t depth = (uint32_t)(top - job->floor);
  xg_call *call = job->next;
  while (event < last) {
    if (event->kind == XG_ENTER) {
      uint32_t function = xg_known_number(known, event->id);
      if (G_UNLIKELY(!function || depth == height))
        break;
      const xg_event *next = event + 1;
      /* Half of all calls call nothing, and need no frame. */
      if (next->kind == XG_EXIT && G_LIKELY(next->id == event->id && next->time >= event->time)) {
        uint64_t duration = next->time - event->time;
        *call++ =
            (xg_call){event->time, next->time, duration, duration, function, 0, depth + 1, flags};
        top->children += duration;
        event++;
      } else {
        push(++top, call++, event, function, ++depth, flags);
      }
    } else {
      if (G_UNLIKELY((unsigned)(event->kind - XG_EXIT) >= plain_exits || top->id != event->id ||
                     event->time < top->call->start || top->chain))
        break;
      pop(top--, event->time);
      depth--;
    }
    event++;
  }
  job->top = top;
  job->next = call;
  return event;
}

static xg_error *end_group(pairing *job, const xg_event *at, bool loose) {
  xg_draft *draft = job->draft;
  if (!XG_ROOM_FOR(draft->groups, 1))
    return xg_fail_memory();
  const xg_event *timed = at;
  while (timed > job->first_event && !xg_is_timed(timed - 1))
    timed--;
  draft->groups.items[draft->groups.count++] = (xg_group){
      .first_call = (uint32_t)(job->first - draft->calls.items),
      .end_call = (uint32_t)(job->next - draft->calls.items),
      .height = (uint32_t)(job->highest - job->floor),
      .first_frame = (uint32_t)(job->floor + 1 - draft->frames.items),
      .frame_count = (uint32_t)(job->top - job->floor),
      .ended = job->floor->children,
      .loose = loose ? at : NULL,
      .last_timed = timed > job->first_event ? timed - 1 : NULL,
  };
  job->next += loose && xg_event_makes_call(at);
  job->first = job->next;
  job->first_event = at + loose;
  /* Frames that have not ended stay where they are, for the join. */
  job->floor += job->top > job->floor ? job->top + 1 - job->floor : 0;
  job->top = job->highest = job->floor;
  *job->floor = (xg_draft_frame){0};
  return NULL;
}

static xg_error *leave_loose(pairing *job, const xg_event *event) {
  job->after_loose_jump =
      job->jumps && (event->kind == XG_TAIL_EXIT || (job->after_loose_jump && !xg_is_timed(event)));
  return end_group(job, event, true);
}

static xg_error *enter(pairing *job, const xg_event *event) {
  uint32_t function;
  xg_error *error = xg_learn_function(&job->draft->known, job->registry, event->id, &function);
  if (error)
    return error;
  job->top++;
  job->highest = MAX(job->highest, job->top);
  push(job->top, job->next++, event, function, (uint32_t)(job->top - job->floor), job->flags);
  return NULL;
}

static bool ends_chain_plainly(const pairing *job, const xg_event *exit) {
  if (job->top->id != exit->id)
    return false;
  for (const xg_draft_frame *frame = job->top - job->top->chain; frame <= job->top; frame++)
    if (exit->time < frame->call->start)
      return false;
  return true;
}

/* Each of these returns the next event, or the same one if it is for the join. */

static const xg_event *take_exit(pairing *job, const xg_event *event, const xg_event *end,
                                 xg_error **error) {
  const xg_event *next = event + 1;
  if (job->jumps && event->kind == XG_TAIL_EXIT) {
    if (next == end || next->kind > XG_TAIL_EXIT || job->top->id != event->id ||
        job->top->chain == XG_LONGEST_CHAIN)
      return event;
    xg_reach reach =
        next->kind == XG_ENTER ? xg_jump_reaches(job->insight, event, next) : XG_CANNOT_REACH;
    if (reach != XG_CANNOT_REACH) {
      if (!(*error = enter(job, next))) {
        job->top->chain = job->top[-1].chain + 1;
        job->top->call->flags |= reach == XG_MAY_REACH ? XG_GUESSED_CALLER : 0;
      }
      return next + 1;
    }
  }
  if (!ends_chain_plainly(job, event))
    return event;
  for (uint32_t count = job->top->chain + 1; count > 0; count--)
    pop(job->top--, event->time);
  return next;
}

static const xg_event *take_entry(pairing *job, const xg_event *event, const xg_event *end,
                                  xg_error **error) {
  const xg_event *next = event + 1;
  bool with_argument = event->kind == XG_ENTER_WITH_ARGUMENT;
  if (with_argument && (next == end || next->kind != XG_ARGUMENT || next->id != event->id))
    return event;
  if (!(*error = enter(job, event)) && with_argument)
    job->top->call->flags |= xg_draft_add_argument(job->draft, next->time);
  return next + with_argument;
}

static const xg_event *take_wait(pairing *job, const xg_event *event) {
  const xg_event *before = event - 1;
  uint64_t waited = 0;
  for (; before >= job->first_event && before->kind == XG_WAITED && event - before < XG_WAIT_KINDS;
       before--)
    waited += before->time;
  if (before < job->first_event || !xg_is_timed(before))
    return event;
  uint32_t depth = (uint32_t)(job->top - job->floor) + 1;
  *job->next++ = xg_wait_of(event, before->time + waited, depth);
  return event + 1;
}

static const xg_event *take_event(pairing *job, const xg_event *event, const xg_event *end,
                                  xg_error **error) {
  if (event->kind == XG_CUSTOM_EVENT || event->kind == XG_TYPED_EVENT)
    return event + 1;
  if (!job->insight->marked && event->kind > XG_STACK_BEGINS && event->kind != XG_STACK_ENDS)
    return event + 1;
  if (job->after_loose_jump)
    return event;
  switch (event->kind) {
  case XG_ENTER:
  case XG_ENTER_WITH_ARGUMENT:
    return take_entry(job, event, end, error);
  case XG_EXIT:
  case XG_TAIL_EXIT:
    return take_exit(job, event, end, error);
  case XG_WAITED:
    return take_wait(job, event);
  default:
    return event;
  }
}

static xg_error *pair_stretch(pairing *job, const xg_event *event, const xg_event *end) {
  xg_error *error = NULL;
  while (event < end && !error) {
    if (!job->after_loose_jump && (event = pair_ordinary(job, event, end - 1)) == end)
      break;
    const xg_event *next = take_event(job, event, end, &error);
    if (next == event && !error)
      error = leave_loose(job, next++);
    event = next;
  }
  return error ? error : end_group(job, end, false);
}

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

static uint32_t room_before(const xg_stretch *stretch) {
  return 1 + MIN(stretch->count, USUAL_EARLIER);
}

/* The calls and frames are pointed to, so they get all their room at once. */
static bool make_room(xg_draft *draft, const xg_piece *piece) {
  size_t calls = 0;
  for (size_t i = 0; i < piece->stretch_count; i++)
    calls += room_before(&piece->stretches[i]) + piece->stretches[i].count;
  return XG_ROOM_FOR(draft->calls, calls) &&
         XG_ROOM_FOR(draft->frames, 2 * piece->event_count + 1) &&
         XG_ROOM_FOR(draft->parts, piece->stretch_count);
}

xg_error *xg_pair_events(xg_draft *draft, xg_piece *piece, const xg_insight *insight,
                         xg_registry *registry) {
  xg_draft_reset(draft);
  if (!make_room(draft, piece))
    return xg_fail_memory();
  pairing job = {
      .draft = draft, .insight = insight, .registry = registry, .jumps = xg_follows_jumps(insight)};
  job.floor = job.top = job.highest = draft->frames.items;
  *job.floor = (xg_draft_frame){0};
  xg_error *error = NULL;
  for (size_t i = 0; i < piece->stretch_count && !error; i++) {
    xg_stretch *stretch = &piece->stretches[i];
    xg_event *events = piece->events + stretch->first;
    if (insight->left_out.count)
      drop_left_out(insight, events, stretch);
    if (!stretch->count)
      continue;
    xg_strand_parts *parts = &draft->parts.items[draft->parts.count++];
    *parts = (xg_strand_parts){.stretch = stretch,
                               .room = room_before(stretch),
                               .first_group = (uint32_t)draft->groups.count};
    parts->first_call = (uint32_t)draft->calls.count + parts->room;
    job.first = job.next = draft->calls.items + parts->first_call;
    job.first_event = events;
    job.flags = stretch->muted ? XG_MUTED : 0;
    job.after_loose_jump = job.jumps;
    error = pair_stretch(&job, events, events + stretch->count);
    draft->calls.count = parts->end_call = (uint32_t)(job.next - draft->calls.items);
    parts->end_group = (uint32_t)draft->groups.count;
  }
  return error;
}

/* Pairs entries with exits, on a stack that begins empty. Any event that would need the real stack,
 * or a rule for recovering, is left loose for the join, and pairing begins afresh after it. */
#include "replay/match/draft.h"

#include "support/hints.h"

#include <string.h>

/* Enough places before a strand for the frames that usually end in it. */
enum { USUAL_EARLIER = 48, RECENT_STRANDS = 16, WORTH_A_FOOTING = 128 /* events */ };

typedef struct {
  xg_draft *draft;
  const xg_insight *insight;
  xg_registry *registry;
  const xg_footing *footing;
  xg_draft_frame *floor, *top; /* the floor stands for the footing */
  xg_call *first, *next;
  const xg_event *first_event; /* of the group, in the current stretch */
  const xg_event *last_timed;  /* of the group, before that */
  uint32_t height, flags;
  bool recursive;
  bool jumps, marked;
  bool after_loose_jump; /* may be, so the next event is for the join to judge */
} pairing;

/* All of an event but its time, so that one comparison tells whether it is the one expected. */
static inline uint64_t head_of(const xg_event *event) {
  uint64_t head;
  memcpy(&head, event, sizeof head);
  return head;
}

#define KIND_STEP head_of(&(xg_event){.kind = 1})
#define KIND_BITS head_of(&(xg_event){.kind = UINT8_MAX})
/* A frame that has jumped ends with its target, and awaits what no event is. */
#define JUMPED head_of(&(xg_event){.kind = 1 << 7})

static inline uint32_t chain_beneath(const xg_draft_frame *frame) {
  return frame[-1].awaited & JUMPED ? frame[-1].chain + 1 : 0;
}

/* What the hot loop keeps in registers. What the top frame has spent is here, and not in it. */
typedef struct {
  xg_draft_frame *top;
  xg_call *next;
  uint32_t *on_stack;
  xg_spent spent;
  size_t function;  /* of the top frame */
  uint64_t place;   /* the next call's flags and depth, as a pair, so that one store writes both */
  uint64_t highest; /* the greatest that this has been */
  xg_correction correction;
  bool timed;
  const xg_call *calls;
  xg_times *times;
} cursor;

static inline uint32_t top_depth(const pairing *job) {
  return job->footing->depth + (uint32_t)(job->top - job->floor);
}

static inline uint32_t top_function(const pairing *job) {
  return job->top > job->floor ? job->top->call->function : job->footing->top;
}

XG_ALWAYS_INLINE cursor take_cursor(const pairing *job, bool corrects, bool timed) {
  const xg_correction *correction = &job->insight->correction;
  return (cursor){.top = job->top,
                  .next = job->next,
                  .on_stack = job->draft->on_stack,
                  .spent = {job->top->spent.not_own, corrects ? job->top->spent.callees : 0},
                  .function = top_function(job),
                  .place = xg_pair(job->flags, top_depth(job) + 1),
                  .highest = xg_pair(job->flags, job->footing->depth + MAX(job->height, 1)),
                  .correction = {.active = corrects,
                                 .inside = corrects ? correction->inside : 0,
                                 .outside = corrects ? correction->outside : 0},
                  .timed = timed,
                  .calls = job->draft->calls.items,
                  .times = job->draft->times};
}

XG_ALWAYS_INLINE void return_cursor(pairing *job, cursor at) {
  job->top = at.top;
  job->top->spent = at.spent;
  job->next = at.next;
  job->height = (uint32_t)at.highest - job->footing->depth;
}

/* False for a function without a number yet, which is found on the stack as the root. */
XG_ALWAYS_INLINE bool begin_call(pairing *job, cursor *at, size_t function) {
  xg_call *call = at->next;
  call->function = (uint32_t)function;
  call->caller = (uint32_t)at->function;
  call->depth = (uint32_t)at->place;
  call->flags = (uint32_t)(at->place >> 32);
  if (XG_UNLIKELY(at->on_stack[function])) {
    if (!function)
      return false;
    call->flags |= XG_RECURSIVE;
    job->recursive = true;
  }
  return true;
}

XG_ALWAYS_INLINE xg_spent end_call(const cursor *at, xg_call *call, xg_times times,
                                   xg_spent spent) {
  if (at->timed)
    at->times[call - at->calls] = times;
  return xg_end_call(call, times.end - times.start, spent, at->correction);
}

XG_ALWAYS_INLINE void push(cursor *at, size_t function, uint64_t plain_entry, uint64_t time) {
  at->top->spent.not_own = at->spent.not_own;
  if (at->correction.active)
    at->top->spent.callees = at->spent.callees;
  (++at->top)->call = at->next++;
  at->top->start = time;
  at->top->awaited = plain_entry + KIND_STEP;
  at->spent = (xg_spent){0};
  at->on_stack[at->function = function]++;
  at->place++;
  at->highest = MAX(at->highest, at->place);
}

XG_ALWAYS_INLINE void pop(cursor *at, uint64_t time) {
  const xg_draft_frame *frame = at->top--;
  xg_call *call = frame->call;
  at->on_stack[at->function]--;
  at->function = call->caller;
  at->spent = end_call(at, call, (xg_times){frame->start, time}, at->spent);
  at->spent.not_own += at->top->spent.not_own;
  if (at->correction.active)
    at->spent.callees += at->top->spent.callees;
  at->place--;
}

static inline xg_known_jump *known_jump(const pairing *job, uint64_t pair) {
  return &job->draft->jumps[xg_hash_to_bits(pair, XG_KNOWN_JUMP_BITS)];
}

/* One call in seven ends in a jump, which is too many to ask the insight each time. Returns whether
 * there was something to learn. */
static bool learn_jump(const pairing *job, const xg_event *tail_exit, const xg_event *entry) {
  if (tail_exit->kind != XG_TAIL_EXIT || entry->kind != XG_ENTER || !job->jumps || job->marked ||
      entry->time < tail_exit->time)
    return false;
  const uint64_t pair = xg_pair(tail_exit->id, entry->id);
  xg_known_jump *known = known_jump(job, pair);
  if (known->pair == pair)
    return false;
  *known = (xg_known_jump){pair, xg_jump_reaches(job->insight, tail_exit, entry)};
  return true;
}

XG_ALWAYS_INLINE void pop_chain(cursor *at, uint64_t time) {
  do
    pop(at, time);
  while (XG_UNLIKELY(at->top->awaited & JUMPED));
}

/* Returns how many events it took: none if there is something to learn, or for the join to judge.
 */
XG_ALWAYS_INLINE size_t take_tail_exit(pairing *job, cursor *at, const xg_event *event) {
  const xg_event *next = event + 1;
  xg_reach reach = XG_CANNOT_REACH;
  if (next->kind != XG_ENTER || !job->jumps) {
    if (XG_UNLIKELY(next->kind > XG_TAIL_EXIT && job->jumps))
      return 0;
  } else if (job->marked || XG_UNLIKELY(next->time < event->time)) {
    reach = next->time == event->time ? XG_REACHES : XG_CANNOT_REACH;
  } else {
    const uint64_t pair = xg_pair(event->id, next->id);
    if (XG_UNLIKELY(known_jump(job, pair)->pair != pair))
      return 0;
    reach = known_jump(job, pair)->reach;
  }
  if (reach == XG_CANNOT_REACH) {
    pop_chain(at, event->time);
    return 1;
  }
  const uint32_t function = xg_known_number(&job->draft->known, next->id);
  if (XG_UNLIKELY((at->top->chain = chain_beneath(at->top)) == XG_LONGEST_CHAIN) ||
      !begin_call(job, at, function))
    return 0;
  if (reach == XG_MAY_REACH)
    at->next->flags |= XG_GUESSED_CALLER;
  at->top->awaited |= JUMPED;
  push(at, function, head_of(next), next->time);
  return 2;
}

/* Takes plain entries and exits, and returns the first other event. */
XG_ALWAYS_INLINE const xg_event *hot_loop(pairing *job, const xg_event *event, bool corrects,
                                          bool timed) {
  const xg_known_functions *known = &job->draft->known;
  const uint32_t *const numbers = known->by_small_id;
  const uint64_t not_small_entry =
      head_of(&(xg_event){.kind = UINT8_MAX, .id = -(uint32_t)MAX(known->small_ids, 1)});
  cursor at = take_cursor(job, corrects, timed);
  for (;;) {
    const uint64_t head = head_of(event), time = event->time;
    size_t function;
    if (!(head & not_small_entry)) {
      function = numbers[event->id];
    } else if (XG_LIKELY(head == at.top->awaited && time >= at.top->start)) {
      pop_chain(&at, time);
      event++;
      continue;
    } else if (head & KIND_BITS) {
      const size_t taken = head == at.top->awaited + KIND_STEP && time >= at.top->start
                               ? take_tail_exit(job, &at, event)
                               : 0;
      if (XG_UNLIKELY(!taken))
        break;
      event += taken;
      continue;
    } else {
      function = xg_index_find(&job->draft->known.by_large_id, event->id);
    }
    if (!begin_call(job, &at, function))
      break;
    /* Half of all calls call nothing, and need no frame. */
    if (head_of(++event) == head + KIND_STEP && XG_LIKELY(event->time >= time))
      xg_add_spent(&at.spent,
                   end_call(&at, at.next++, (xg_times){time, event++->time}, (xg_spent){0}));
    else
      push(&at, function, head, time);
  }
  return_cursor(job, at);
  return event;
}

/* Each case gets a loop of its own. */
G_GNUC_NO_INLINE static const xg_event *pair_ordinary(pairing *job, const xg_event *event) {
  if (job->insight->correction.active)
    return job->insight->timed ? hot_loop(job, event, true, true)
                               : hot_loop(job, event, true, false);
  return job->insight->timed ? hot_loop(job, event, false, true)
                             : hot_loop(job, event, false, false);
}

/* What follows the stretch is disguised meanwhile, which saves the hot loop from looking for it. */
static const xg_event *pair_until(pairing *job, const xg_event *event, xg_event *end) {
  const xg_event following = *end;
  *end = (xg_event){.kind = XG_CUSTOM_EVENT};
  do
    event = pair_ordinary(job, event);
  while (event < end && learn_jump(job, event, event + 1));
  *end = following;
  return event;
}

/* Adds what the hot loop does not stop to write. */
static void hand_over_frames(const pairing *job) {
  for (xg_draft_frame *frame = job->floor + 1; frame <= job->top; frame++) {
    xg_event awaited;
    memcpy(&awaited, &frame->awaited, sizeof frame->awaited);
    job->draft->on_stack[frame->call->function]--;
    frame->id = awaited.id;
    frame->index = (uint32_t)(frame->call - job->first);
    frame->chain = chain_beneath(frame);
  }
}

static void note_last_timed(pairing *job, const xg_event *end) {
  while (end > job->first_event && !xg_is_timed(end - 1))
    end--;
  job->last_timed = end > job->first_event ? end - 1 : job->last_timed;
}

static xg_error *end_group(pairing *job, const xg_event *loose) {
  xg_draft *draft = job->draft;
  if (!XG_ROOM_FOR(draft->groups, 1))
    return xg_fail_memory();
  hand_over_frames(job);
  draft->groups.items[draft->groups.count++] = (xg_group){
      .first_call = (uint32_t)(job->first - draft->calls.items),
      .end_call = (uint32_t)(job->next - draft->calls.items),
      .height = job->height,
      .recursive = job->recursive,
      .first_frame = (uint32_t)(job->floor + 1 - draft->frames.items),
      .frame_count = (uint32_t)(job->top - job->floor),
      .spent = job->floor->spent,
      .loose = loose,
      .last_timed = g_steal_pointer(&job->last_timed),
  };
  job->next += loose && xg_event_makes_call(loose);
  job->first = job->next;
  /* Frames that have not ended stay where they are, for the join. */
  job->floor += job->top > job->floor ? job->top + 1 - job->floor : 0;
  job->top = job->floor;
  job->height = 0;
  job->recursive = false;
  *job->floor = (xg_draft_frame){0};
  return NULL;
}

static xg_error *leave_loose(pairing *job, const xg_event *event) {
  job->after_loose_jump =
      job->jumps && (event->kind == XG_TAIL_EXIT || (job->after_loose_jump && !xg_is_timed(event)));
  note_last_timed(job, event);
  job->first_event = event + 1;
  return end_group(job, event);
}

/* Each of these returns the next event, or the same one if it is for the join. */

static const xg_event *take_entry(pairing *job, const xg_event *event, const xg_event *end,
                                  xg_error **error) {
  const xg_event *next = event + 1;
  bool with_argument = event->kind == XG_ENTER_WITH_ARGUMENT;
  if (with_argument && (next == end || next->kind != XG_ARGUMENT || next->id != event->id))
    return event;
  uint32_t function;
  if ((*error = xg_learn_function(&job->draft->known, job->registry, event->id, &function)))
    return next;
  if (!XG_COVER(job->draft->on_stack, job->draft->on_stack_capacity, (size_t)function + 1)) {
    *error = xg_fail_memory();
    return next;
  }
  cursor at = take_cursor(job, job->insight->correction.active, false);
  begin_call(job, &at, function);
  push(&at, function, head_of(event) & ~KIND_BITS, event->time);
  at.top->call->flags |= with_argument ? xg_draft_add_argument(job->draft, next->time) : 0;
  return_cursor(job, at);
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
  xg_call *wait = xg_put_wait(job->draft, (size_t)(job->next++ - job->draft->calls.items), event,
                              before->time + waited, top_depth(job) + 1);
  wait->caller = top_function(job);
  xg_add_wait(&job->top->spent, wait, &job->insight->correction);
  return event + 1;
}

static const xg_event *take_event(pairing *job, const xg_event *event, const xg_event *end,
                                  xg_error **error) {
  if (event->kind == XG_CUSTOM_EVENT || event->kind == XG_TYPED_EVENT)
    return event + 1;
  if (!job->marked && event->kind > XG_STACK_BEGINS && event->kind != XG_STACK_ENDS)
    return event + 1;
  if (job->after_loose_jump)
    return event;
  switch (event->kind) {
  case XG_ENTER:
  case XG_ENTER_WITH_ARGUMENT:
    return take_entry(job, event, end, error);
  case XG_WAITED:
    return take_wait(job, event);
  default:
    return event;
  }
}

static xg_error *pair_stretch(pairing *job, const xg_event *event, xg_event *end) {
  job->first_event = event;
  xg_error *error = NULL;
  while (event < end && !error) {
    if (!job->after_loose_jump && (event = pair_until(job, event, end)) == end)
      break;
    const xg_event *next = take_event(job, event, end, &error);
    if (next == event && !error)
      error = leave_loose(job, next++);
    event = next;
  }
  note_last_timed(job, end);
  return error;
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

static void mark_footing(const pairing *job, bool present) {
  job->draft->on_stack[XG_ROOT] = present;
  for (uint32_t i = 0; i < job->footing->count; i++)
    job->draft->on_stack[job->footing->functions[i]] = present;
}

static void choose_footing(pairing *job, xg_strand_parts *parts) {
  static const xg_footing none = {0};
  if (parts->event_count >= WORTH_A_FOOTING)
    parts->footing = &job->draft->footings[parts->stretch->thread % XG_FOOTINGS];
  job->footing = parts->footing ? parts->footing : &none;
  parts->footing_version = job->footing->version;
  parts->footing_depth = job->footing->depth;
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

/* Threads take turns in a log. Putting each one's stretches together leaves far less loose. */
static void gather_strands(xg_draft *draft, xg_piece *piece, const xg_insight *insight) {
  for (uint32_t i = 0; i < piece->stretch_count; i++) {
    xg_stretch *stretch = &piece->stretches[i];
    if (insight->left_out.count)
      drop_left_out(insight, piece->events + stretch->first, stretch);
    if (!stretch->count)
      continue;
    xg_strand_parts *parts =
        strand_to_continue(draft, stretch, insight->in_file_order ? 1 : RECENT_STRANDS);
    if (parts)
      draft->sequels[parts->last_stretch] = i;
    else
      *(parts = &draft->parts.items[draft->parts.count++]) = (xg_strand_parts){.stretch = stretch};
    draft->sequels[parts->last_stretch = i] = 0;
    parts->event_count += stretch->count;
    parts->room = 1 + MIN(parts->event_count, USUAL_EARLIER);
  }
}

static xg_error *pair_strand(pairing *job, const xg_piece *piece, xg_strand_parts *parts) {
  xg_draft *draft = job->draft;
  parts->first_group = (uint32_t)draft->groups.count;
  parts->first_call = (uint32_t)draft->calls.count + parts->room;
  job->first = job->next = draft->calls.items + parts->first_call;
  job->flags = parts->stretch->muted ? XG_MUTED : 0;
  job->after_loose_jump = job->jumps;
  choose_footing(job, parts);
  mark_footing(job, true);
  size_t next = (size_t)(parts->stretch - piece->stretches);
  xg_error *error;
  do {
    xg_event *events = piece->events + piece->stretches[next].first;
    error = pair_stretch(job, events, events + piece->stretches[next].count);
  } while (!error && (next = draft->sequels[next]));
  if (!error)
    error = end_group(job, NULL);
  mark_footing(job, false);
  draft->calls.count = parts->end_call = (uint32_t)(job->next - draft->calls.items);
  parts->end_group = (uint32_t)draft->groups.count;
  return error;
}

/* The calls and frames are pointed to, so they get all their room at once. */
static bool make_room(xg_draft *draft, xg_piece *piece) {
  const size_t calls = piece->stretch_count + piece->event_count +
                       MIN(piece->event_count, USUAL_EARLIER * piece->stretch_count);
  return XG_RENEW(draft->calls.items, draft->calls.capacity, calls) &&
         XG_RENEW(draft->times, draft->time_capacity, calls) &&
         XG_RENEW(draft->frames.items, draft->frames.capacity, 2 * piece->event_count + 1) &&
         XG_COVER(draft->on_stack, draft->on_stack_capacity, 1) &&
         XG_ROOM_FOR(draft->parts, piece->stretch_count) &&
         XG_RESERVE(draft->sequels, draft->sequel_capacity, piece->stretch_count) &&
         XG_RESERVE(piece->events, piece->event_capacity, piece->event_count + 1);
}

xg_error *xg_pair_events(xg_draft *draft, xg_piece *piece, const xg_insight *insight,
                         xg_registry *registry) {
  xg_draft_reset(draft, insight->timed);
  if (!make_room(draft, piece))
    return xg_fail_memory();
  gather_strands(draft, piece, insight);
  pairing job = {.draft = draft,
                 .insight = insight,
                 .registry = registry,
                 .jumps = xg_follows_jumps(insight),
                 .marked = insight->marked};
  job.floor = job.top = draft->frames.items;
  *job.floor = (xg_draft_frame){0};
  xg_error *error = NULL;
  for (size_t i = 0; i < draft->parts.count && !error; i++)
    error = pair_strand(&job, piece, &draft->parts.items[i]);
  return error;
}

/* The hot loop of pairing. It is all inlined, so that its state stays in registers. */
#include "replay/match/pairing.h"

#include "support/hints.h"

#include <string.h>

/* All of an event but its time, so that one comparison tells whether it is the one expected. */
static inline uint64_t head_of(const xg_event *event) {
  uint64_t head;
  memcpy(&head, event, sizeof head);
  return head;
}

#define KIND_STEP head_of(&(xg_event){.kind = 1})
#define KIND_BITS head_of(&(xg_event){.kind = UINT8_MAX})
/* Set in `awaited` of a frame that has jumped. No event has this bit, so no exit matches the frame.
 */
#define JUMPED head_of(&(xg_event){.kind = 1 << 7})

static inline uint32_t chain_beneath(const xg_pending_frame *frame) {
  return frame[-1].awaited & JUMPED ? frame[-1].chain + 1 : 0;
}

/* The hot loop's state. It holds the top frame's `spent`, which return_cursor writes back. */
typedef struct {
  xg_pending_frame *top;
  xg_call *next;
  xg_spent spent;
  uint64_t flags_and_depth; /* of the next call, paired so that one store writes both */
  uint64_t highest;         /* the greatest that this has been */
  xg_correction correction;
  bool timed;
  const xg_call *calls;
  xg_times *times;
} cursor;

XG_ALWAYS_INLINE cursor take_cursor(const xg_pairing *job, bool corrects, bool timed) {
  const xg_correction *correction = &job->rules->correction;
  return (cursor){.top = job->top,
                  .next = job->next,
                  .spent = {job->top->spent.not_own, corrects ? job->top->spent.callees : 0},
                  .flags_and_depth = xg_pair(job->flags, xg_top_depth(job) + 1),
                  .highest = xg_pair(job->flags, MAX(job->height, 1)),
                  .correction = {.active = corrects,
                                 .inside = corrects ? correction->inside : 0,
                                 .outside = corrects ? correction->outside : 0},
                  .timed = timed,
                  .calls = job->builder->calls.items,
                  .times = job->builder->times};
}

XG_ALWAYS_INLINE void return_cursor(xg_pairing *job, cursor at) {
  job->top = at.top;
  job->top->spent = at.spent;
  job->next = at.next;
  job->height = (uint32_t)at.highest;
}

/* False for a function without a number yet. */
XG_ALWAYS_INLINE bool begin_call(cursor *at, size_t function) {
  xg_call *call = at->next;
  call->function = (uint32_t)function;
  call->depth = (uint32_t)at->flags_and_depth;
  call->flags = (uint32_t)(at->flags_and_depth >> 32);
  return XG_LIKELY(function);
}

XG_ALWAYS_INLINE xg_spent end_call(const cursor *at, xg_call *call, xg_times times,
                                   xg_spent spent) {
  if (at->timed)
    at->times[call - at->calls] = times;
  return xg_end_call(call, times.end - times.start, spent, at->correction);
}

XG_ALWAYS_INLINE void push(cursor *at, uint64_t entry_head, uint64_t time) {
  at->top->spent.not_own = at->spent.not_own;
  if (at->correction.active)
    at->top->spent.callees = at->spent.callees;
  (++at->top)->call = at->next++;
  at->top->start = time;
  at->top->awaited = entry_head + KIND_STEP;
  at->spent = (xg_spent){0};
  at->flags_and_depth++;
  at->highest = MAX(at->highest, at->flags_and_depth);
}

XG_ALWAYS_INLINE void pop(cursor *at, uint64_t time) {
  const xg_pending_frame *frame = at->top--;
  xg_call *call = frame->call;
  at->spent = end_call(at, call, (xg_times){frame->start, time}, at->spent);
  at->spent.not_own += at->top->spent.not_own;
  if (at->correction.active)
    at->spent.callees += at->top->spent.callees;
  at->flags_and_depth--;
}

XG_ALWAYS_INLINE void pop_chain(cursor *at, uint64_t time) {
  do
    pop(at, time);
  while (XG_UNLIKELY(at->top->awaited & JUMPED));
}

/* Returns how many events it took, which is none if it leaves them to the slow path. */
XG_ALWAYS_INLINE size_t take_tail_exit(xg_pairing *job, cursor *at, const xg_event *event) {
  const xg_event *next = event + 1;
  if (XG_UNLIKELY(next->kind > XG_TAIL_EXIT && job->jumps))
    return 0;
  at->top->chain = chain_beneath(at->top);
  const xg_chain_step step =
      xg_judge_jump(job->rules, &job->builder->jumps, event, next, at->top->chain);
  if (step == XG_CHAIN_ENDS) {
    pop_chain(at, event->time);
    return 1;
  }
  const uint32_t function = xg_known_number(&job->builder->known, next->id);
  if (XG_UNLIKELY(step == XG_CHAIN_IS_FULL) || !begin_call(at, function))
    return 0;
  at->next->flags |= xg_target_flags(step);
  at->top->awaited |= JUMPED;
  push(at, head_of(next), next->time);
  return 2;
}

XG_ALWAYS_INLINE const xg_event *hot_loop(xg_pairing *job, const xg_event *event, bool corrects,
                                          bool timed) {
  const xg_known_functions *known = &job->builder->known;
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
      function = xg_index_find(&job->builder->known.by_large_id, event->id);
    }
    if (!begin_call(&at, function))
      break;
    /* Half of all calls call nothing, and need no frame. */
    if (head_of(++event) == head + KIND_STEP && XG_LIKELY(event->time >= time))
      xg_add_spent(&at.spent,
                   end_call(&at, at.next++, (xg_times){time, event++->time}, (xg_spent){0}));
    else
      push(&at, head, time);
  }
  return_cursor(job, at);
  return event;
}

/* Compiles a loop for each combination of settings, so that none is tested inside it. */
G_GNUC_NO_INLINE static const xg_event *pair_ordinary(xg_pairing *job, const xg_event *event) {
  if (job->rules->correction.active)
    return job->rules->timed ? hot_loop(job, event, true, true) : hot_loop(job, event, true, false);
  return job->rules->timed ? hot_loop(job, event, false, true) : hot_loop(job, event, false, false);
}

/* Puts a sentinel after the stretch for a moment, so that the hot loop needs no bounds check. */
const xg_event *xg_pair_fast(xg_pairing *job, const xg_event *event, xg_event *end) {
  const xg_event following = *end;
  *end = (xg_event){.kind = XG_CUSTOM_EVENT};
  event = pair_ordinary(job, event);
  *end = following;
  return event;
}

void xg_hand_over_frames(const xg_pairing *job) {
  for (xg_pending_frame *frame = job->floor + 1; frame <= job->top; frame++) {
    xg_event awaited;
    memcpy(&awaited, &frame->awaited, sizeof frame->awaited);
    frame->id = awaited.id;
    frame->chain = chain_beneath(frame);
  }
}

xg_call *xg_pair_entry(xg_pairing *job, const xg_event *entry, uint32_t function) {
  cursor at = take_cursor(job, job->rules->correction.active, false);
  begin_call(&at, function);
  push(&at, head_of(entry) & ~KIND_BITS, entry->time);
  return_cursor(job, at);
  return at.top->call;
}

/* The collector's hot loop. It does what frames.c would, for events that need no flag, filter or
 * wait, and leaves all others to that file. */
#include "record/collect/frames.h"

#include "read/xray/fdr/fdr_records.h"
#include "support/hints.h"

#include <string.h>

enum { EVENTS_AHEAD = 48 };

/* The thread's state, in a form that stays in registers. */
typedef struct {
  const xg_thread_log *thread;
  const xg_functions *functions;
  xg_keyed *site_tallies;
  uint64_t cost, longest_gap;
  int64_t slow; /* 0 unless calls are timed */
  xg_open_frame *root, *top, *last;
  uint8_t *out;
  uint64_t time, not_own, calls;
  uint32_t earlier_calls;
} cursor;

#define STEP static inline __attribute__((always_inline))

STEP void put(cursor *at, uint32_t head, uint64_t delta) {
  at->time += delta;
  memcpy(at->out, &(uint64_t){xg_fdr_function_record(head, delta)}, XG_FDR_FUNCTION_BYTES);
  at->out += XG_FDR_FUNCTION_BYTES;
}

/* NULL if the entry needs the general path. */
STEP xg_traced *enterable(const cursor *at, const xg_raw_event *entry) {
  xg_traced *function = xg_traced_of(at->functions, xg_head_id(entry->head));
  return XG_LIKELY(function && entry->head &&
                   !(function->watched | function->probed | function->switches | function->part) &&
                   at->top != at->last)
             ? function
             : NULL;
}

STEP void push(cursor *at, const xg_raw_event *entry, xg_traced *function, uint16_t chain) {
  function->calls++;
  function->entries++;
  at->calls++;
  at->not_own += at->cost;
  *++at->top = (xg_open_frame){.own_start = at->time - at->not_own,
                               .id = xg_head_id(entry->head),
                               .sp = entry->sp,
                               .return_bits = xg_stamp_return_bits(entry->stamp),
                               .chain = chain,
                               .calls_before = at->earlier_calls + (uint32_t)at->calls};
}

STEP void pop(cursor *at) {
  const int64_t duration = (int64_t)(at->time - at->not_own - at->top->own_start);
  xg_tally_frame(at->site_tallies, at->top, 1, duration);
  if (at->slow) {
    xg_time_call(xg_traced_of(at->functions, at->top->id), duration);
    if (XG_UNLIKELY(duration > at->slow))
      xg_judge_long_call(at->thread, at->top, (uint64_t)duration,
                         at->earlier_calls + (uint32_t)at->calls);
  }
  at->top--;
}

STEP bool is_ordinary_chain(const xg_open_frame *top) {
  for (size_t i = 1; i < xg_chain_frames(top); i++)
    if ((top - i)->flags != XG_FRAME_JUMPED)
      return false;
  return !top->flags;
}

STEP void end_chain(cursor *at, uint32_t head, uint64_t delta) {
  put(at, head, delta);
  for (size_t count = xg_chain_frames(at->top); count > 0; count--)
    pop(at);
}

/* What a tail exit means depends on the next event. Returns how many it has handled. */
STEP size_t handle_tail_exit(cursor *at, uint32_t head, uint64_t delta, xg_raw_event next) {
  const uint64_t next_delta = xg_stamp_ticks_since(next.stamp, at->time);
  const bool enters = xg_head_is(next.head, XG_RAW_ENTRY);
  if ((!enters && !xg_head_is_exit(next.head)) || next_delta > at->longest_gap ||
      next_delta <= delta)
    return 0;
  xg_traced *function = enters ? enterable(at, &next) : NULL;
  if (enters && !function)
    return 0;
  const xg_chain_step step = enters ? xg_chain_next(at->functions, at->top, &next) : XG_CHAIN_ENDS;
  if (step == XG_CHAIN_ENDS) {
    end_chain(at, head, delta);
    return 1;
  }
  if (step != XG_CHAIN_GROWS)
    return 0;
  put(at, head, next_delta);
  put(at, next.head, 0);
  at->top->flags |= XG_FRAME_JUMPED;
  push(at, &next, function, at->top->chain + 1);
  return 2;
}

STEP const xg_raw_event *run(cursor *at, const xg_raw_event *event, const xg_raw_event *end) {
  while (event < end) {
    __builtin_prefetch(event + EVENTS_AHEAD);
    const xg_raw_event raw = *event;
    const uint64_t delta = xg_stamp_ticks_since(raw.stamp, at->time);
    if (raw.head == XG_MARK_CALLER) {
      /* The top frame is the caller that an entry has without this mark. */
      if (raw.value || !at->top->id || xg_caller_at(at->functions, raw.stamp) != at->top->id)
        break;
      event++;
      continue;
    }
    if (XG_UNLIKELY(delta > at->longest_gap))
      break;
    if (xg_head_is(raw.head, XG_RAW_ENTRY)) {
      xg_traced *function = enterable(at, &raw);
      if (XG_UNLIKELY(!function || (!xg_is_outer(at->top->sp, raw.sp) && at->top != at->root)))
        break;
      put(at, raw.head, delta);
      push(at, &raw, function, 0);
      event++;
      continue;
    }
    const bool returns = raw.head == xg_function_head(at->top->id, XG_RAW_EXIT);
    if (XG_LIKELY(returns && at->top->sp == raw.sp && !(at->top->flags | at->top->chain))) {
      put(at, raw.head, delta);
      pop(at);
      event++;
    } else if (at->top->sp != raw.sp || !is_ordinary_chain(at->top)) {
      break;
    } else if (returns) {
      end_chain(at, raw.head, delta);
      event++;
    } else {
      const bool jumps = raw.head == xg_function_head(at->top->id, XG_RAW_TAIL_EXIT);
      const size_t handled =
          jumps && event + 1 < end ? handle_tail_exit(at, raw.head, delta, event[1]) : 0;
      if (!handled)
        break;
      event += handled;
    }
  }
  return event;
}

static bool is_usual(const xg_thread_log *thread) {
  return !(thread->gaps.details && thread->gaps.details->len) && !thread->jumping &&
         !thread->caller.return_address && !thread->counting_gap.running && !thread->needs_tick &&
         !thread->position.is_unsure && !thread->slow_path_began &&
         thread->slow_path_ended <= thread->time && !thread->collector->min_ticks &&
         !thread->collector->max_depth &&
         !memcmp(&thread->waited, &thread->told, sizeof thread->told);
}

const xg_raw_event *xg_fast_path(xg_thread_log *thread, const xg_raw_event *event,
                                 const xg_raw_event *end) {
  xg_collector *const collector = thread->collector;
  if (!is_usual(thread))
    return event;
  xg_fdr_reserve(&collector->out, (size_t)(end - event) * XG_FDR_FUNCTION_BYTES);
  cursor at = {.thread = thread,
               .earlier_calls = thread->calls,
               .functions = collector->functions,
               .site_tallies = &collector->site_tallies,
               .cost = collector->calibration.call_cost,
               .longest_gap =
                   thread->counters.count ? xg_shortest_counting_gap(collector) : UINT32_MAX,
               .slow = collector->times_calls ? xg_slow_ticks(collector) : 0,
               .root = thread->frames,
               .top = thread->frames + thread->depth,
               .last = thread->frames + thread->capacity - 1,
               .out = collector->out.bytes + collector->out.size,
               .time = collector->out.ticks,
               .not_own = thread->not_own};
  const xg_raw_event *stop = run(&at, event, end);
  /* Before the entry is handled, the top frame may turn out to have lost its exit. */
  stop -= stop > event && stop[-1].head == XG_MARK_CALLER;
  if (stop == event)
    return stop;
  collector->running += at.time - MIN(at.time, thread->time);
  thread->calls += (uint32_t)at.calls;
  collector->calls += at.calls;
  collector->kept_calls += at.calls;
  collector->out.size = (size_t)(at.out - collector->out.bytes);
  collector->out.ticks = thread->time = at.time;
  thread->not_own = at.not_own;
  thread->written = thread->depth = (size_t)(at.top - at.root);
  return stop;
}

/* The drain's hot loop. */
#include "record/stream/frames.h"

#include "read/xray/fdr_records.h"
#include "replay/events.h"
#include "support/hints.h"

#include <string.h>

enum {
  KIND_BITS = 15,
  ENTRY = XG_ENTER << 1,
  EXIT = XG_EXIT << 1,
  TAIL_EXIT = XG_TAIL_EXIT << 1,
  EVENTS_AHEAD = 48
};

typedef struct {
  const xg_functions *functions;
  uint64_t cost;
  int64_t slow; /* 0 unless calls are timed */
  xg_open_frame *root, *top, *last;
  uint8_t *out;
  uint64_t time, not_own, calls;
} course;

#define STEP static inline __attribute__((always_inline))

STEP uint64_t ticks_until(const course *run, const xg_raw_event *event) {
  return ((event->stamp | UINT16_MAX) - (run->time << XG_STAMP_SHIFT)) >> XG_STAMP_SHIFT;
}

STEP void put(course *run, uint32_t head, uint64_t delta) {
  run->time += delta;
  memcpy(run->out, &(uint64_t){delta << 32 | head}, XG_FDR_FUNCTION_BYTES);
  run->out += XG_FDR_FUNCTION_BYTES;
}

/* NULL unless its entry is plain. */
STEP xg_traced *enterable(const course *run, const xg_raw_event *entry) {
  xg_traced *function = xg_traced_of(run->functions, entry->head >> 4);
  return XG_LIKELY(function && entry->head && !function->watched && run->top != run->last)
             ? function
             : NULL;
}

STEP void push(course *run, const xg_raw_event *entry, xg_traced *function, uint16_t chain,
               uint32_t flags) {
  function->calls++;
  run->calls++;
  run->not_own += run->cost;
  *++run->top = (xg_open_frame){run->time - run->not_own,
                                entry->head >> 4,
                                entry->place,
                                (uint16_t)entry->stamp,
                                chain,
                                flags};
}

STEP void pop(course *run) {
  if (run->slow)
    xg_time_call(xg_traced_of(run->functions, run->top->id),
                 (int64_t)(run->time - run->not_own - run->top->own_start), run->slow);
  run->top--;
}

STEP bool ends_plain_chain(const xg_open_frame *top) {
  if (top->flags != XG_FRAME_TARGET)
    return !top->flags;
  while ((--top)->flags == (XG_FRAME_TARGET | XG_FRAME_JUMPED))
    continue;
  return top->flags == XG_FRAME_JUMPED;
}

STEP void end_chain(course *run, uint32_t head, uint64_t delta) {
  put(run, head, delta);
  for (unsigned count = run->top->chain + 1U; count > 0; count--)
    pop(run);
}

/* Returns how many events it took. */
STEP size_t take_tail_exit(course *run, const xg_raw_event *event, uint64_t delta) {
  const xg_raw_event next = event[1];
  const uint64_t next_delta = ticks_until(run, &next);
  if ((next.head & KIND_BITS) > TAIL_EXIT || (next.head & 1) || next_delta > UINT32_MAX ||
      next_delta <= delta)
    return 0;
  const uint32_t head = run->top->id << 4 | TAIL_EXIT;
  if ((next.head & KIND_BITS) != ENTRY || !xg_is_target(run->functions, run->top, &next)) {
    end_chain(run, head, delta);
    return 1;
  }
  xg_traced *function = enterable(run, &next);
  if (!function || run->top->chain == XG_LONGEST_CHAIN)
    return 0;
  put(run, head, next_delta);
  put(run, next.head, 0);
  run->top->flags |= XG_FRAME_JUMPED;
  push(run, &next, function, run->top->chain + 1, XG_FRAME_TARGET);
  return 2;
}

STEP const xg_raw_event *run_course(course *run, const xg_raw_event *event,
                                    const xg_raw_event *end) {
  while (event < end) {
    __builtin_prefetch(event + EVENTS_AHEAD);
    const xg_raw_event raw = *event;
    const uint64_t delta = ticks_until(run, &raw);
    if (XG_UNLIKELY(delta > UINT32_MAX))
      break;
    if ((raw.head & KIND_BITS) == ENTRY) {
      xg_traced *function = enterable(run, &raw);
      if (XG_UNLIKELY(!function ||
                      (!xg_is_beneath(run->top->place, raw.place) && run->top != run->root)))
        break;
      put(run, raw.head, delta);
      push(run, &raw, function, 0, 0);
      event++;
    } else if (XG_LIKELY(raw.head == (run->top->id << 4 | EXIT) && run->top->place == raw.place &&
                         !run->top->flags)) {
      put(run, raw.head, delta);
      pop(run);
      event++;
    } else if (run->top->place != raw.place || !ends_plain_chain(run->top)) {
      break;
    } else if (raw.head == (run->top->id << 4 | EXIT)) {
      end_chain(run, raw.head, delta);
      event++;
    } else {
      size_t taken = raw.head == (run->top->id << 4 | TAIL_EXIT) && event + 1 < end
                         ? take_tail_exit(run, event, delta)
                         : 0;
      if (!taken)
        break;
      event += taken;
    }
  }
  return event;
}

static bool is_plain(const xg_scribe *scribe) {
  return !scribe->jumping && !scribe->needs_tick && !scribe->detour_began &&
         scribe->detour_ended <= scribe->time && !scribe->script->min_ticks &&
         !scribe->script->max_depth && !memcmp(&scribe->waited, &scribe->told, sizeof scribe->told);
}

const xg_raw_event *xg_take_plain_events(xg_scribe *scribe, const xg_raw_event *event,
                                         const xg_raw_event *end) {
  xg_script *const script = scribe->script;
  if (!is_plain(scribe))
    return event;
  xg_fdr_reserve(&script->out, (size_t)(end - event) * XG_FDR_FUNCTION_BYTES);
  course run = {.functions = script->functions,
                .cost = script->call_cost,
                .slow = script->times_calls ? xg_slow_ticks(script) : 0,
                .root = scribe->frames,
                .top = scribe->frames + scribe->depth,
                .last = scribe->frames + scribe->capacity - 1,
                .out = script->out.bytes + script->out.size,
                .time = script->out.ticks,
                .not_own = scribe->not_own};
  const xg_raw_event *const stop = run_course(&run, event, end);
  if (stop == event)
    return stop;
  script->running += run.time - MIN(run.time, scribe->time);
  script->calls += run.calls;
  script->kept_calls += run.calls;
  script->out.size = (size_t)(run.out - script->out.bytes);
  script->out.ticks = scribe->time = run.time;
  scribe->not_own = run.not_own;
  scribe->written = scribe->depth = (size_t)(run.top - run.root);
  return stop;
}

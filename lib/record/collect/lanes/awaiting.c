/* Puts a coroutine beneath the one that awaits it.
 *
 * Who that is shows only when it is first resumed: its promise then points to its awaiter. Until
 * then it has a lane of its own, whose records are held so that they can move. */
#include "record/collect/lanes/lanes.h"

#include "read/xray/fdr/fdr_records.h"
#include "x86/frame_stores.h"

enum {
  FUNCTION_WORDS = 3,  /* the bits of the two words before the promise */
  TOLERATED_PART = 20, /* of its time so far may be lost, for the sake of its place */
};

void xg_hold_records(xg_thread_log *log, xg_coroutine *coroutine) {
  xg_fdr_writer *out = &log->collector->out;
  xg_tell_waits(log, &log->waited, log->time + 1);
  coroutine->ticks_before = out->ticks;
  coroutine->began = MAX(log->time, out->ticks + log->needs_tick);
  log->needs_tick = false;
  xg_fdr_set_time(out, coroutine->began);
  log->held_from = out->size;
}

static bool is_innermost(const xg_coroutine *coroutine) {
  const xg_thread_log *log = xg_log_of(coroutine->lane);
  return log->depth == coroutine->depth || !xg_coroutine_at(log, coroutine->depth + 1);
}

/* A frame also points to the coroutines that it has made, or been given. */
static bool may_await(const xg_coroutine *awaiter, const xg_coroutine *coroutine) {
  return awaiter && awaiter->id && awaiter->lane != coroutine->lane &&
         awaiter->creator != coroutine->frame && is_innermost(awaiter) &&
         (awaiter->stack || xg_log_of(awaiter->lane)->time >= coroutine->created ||
          awaiter->frame == coroutine->creator);
}

static uint64_t less(uint64_t a, uint64_t b) {
  return a - MIN(a, b);
}

/* 200 µs, in which a scheduler surely gets from one coroutine to the next. */
static uint64_t moment(const xg_collector *collector) {
  return 4 * (uint64_t)xg_slow_ticks(collector);
}

/* Whether the awaiter has only just stopped running, if at all. */
static bool is_prompt(const xg_thread_log *thread, const xg_coroutine *awaiter, uint64_t time) {
  const uint64_t lost = thread->gap.of[XG_PREEMPTED] + thread->gap.of[XG_IN_TRACER];
  return awaiter->lane->runner == thread ||
         less(less(time, xg_log_of(awaiter->lane)->time), lost) <= moment(thread->collector);
}

/* A word that the ramp is not known to set may be left from the memory's last use. */
xg_coroutine *xg_find_awaiter(const xg_thread_log *thread, const xg_coroutine *coroutine,
                              uint64_t time) {
  const xg_addresses *told = &thread->position.told;
  const uint32_t set_words = xg_traced_of(thread->collector->functions, coroutine->id)->set_words;
  const bool is_unknown = set_words <= FUNCTION_WORDS || (set_words & XG_PROMISE_IS_PASSED);
  for (unsigned i = 0; i < 2 * XG_FRAME_WORDS; i++) {
    const uint32_t bit = 1U << i / 2;
    const uint64_t frame = told->words[i / 2] - (uint64_t)(i % 2) * XG_PROMISE_AT;
    xg_coroutine *awaiter =
        told->has_words & bit
            ? g_hash_table_lookup(thread->position.lanes->coroutines, GSIZE_TO_POINTER(frame))
            : NULL;
    if (may_await(awaiter, coroutine) &&
        ((set_words & bit) || (is_unknown && is_prompt(thread, awaiter, time) &&
                               (awaiter->frame == coroutine->creator || awaiter->stack))))
      return awaiter;
  }
  return NULL;
}

/* When the call begins in the log of its awaiter, which is being written; or 0 if it has run beside
 * that for too long to lie beneath it. A lazy coroutine only begins once it is awaited. */
static uint64_t find_start(const xg_thread_log *thread, const xg_thread_log *log,
                           const xg_coroutine *coroutine, const xg_coroutine *awaiter,
                           uint64_t time) {
  const xg_collector *collector = thread->collector;
  const uint64_t tolerated = MAX(moment(collector), less(time, coroutine->began) / TOLERATED_PART);
  const bool is_creator = awaiter->frame == coroutine->creator;
  const uint64_t ran_since = less(log->time - log->not_own, coroutine->creator_at);
  if (is_creator && collector->out.ticks < coroutine->began && ran_since <= tolerated)
    return coroutine->began;
  const xg_thread_log *own = &coroutine->lane->log;
  const uint64_t not_own = less(own->not_own + own->frames[1].own_start, coroutine->began);
  const uint64_t start = MAX(MAX(log->time, collector->out.ticks + 1), coroutine->began);
  /* Time in which the creator was preempted or held up by us is nobody's. */
  const uint64_t ramp = less(coroutine->created, coroutine->began);
  const uint64_t lost =
      is_creator ? MIN(start - coroutine->began, ramp + ran_since) : start - coroutine->began;
  return is_prompt(thread, awaiter, time) || less(lost, not_own) <= tolerated ? start : 0;
}

static void move_records(xg_thread_log *to, xg_thread_log *from, const xg_coroutine *coroutine,
                         uint64_t start) {
  xg_fdr_writer *held = &from->parked;
  if (from->written)
    xg_write_entries(to, to->depth);
  if (to->written == to->depth)
    xg_tell_waits(to, &to->waited, to->time + 1);
  if (held->size > from->held_from)
    xg_fdr_splice(&to->collector->out, held->bytes + from->held_from, held->size - from->held_from,
                  start, held->ticks - coroutine->began);
  const bool has_own_time = from->held_from > XG_BUFFER_HEAD_BYTES;
  held->size = from->held_from - (has_own_time ? XG_FDR_METADATA_BYTES : 0);
  held->ticks = has_own_time ? coroutine->ticks_before : coroutine->began;
  held->details_end = 0;
  to->needs_tick = from->needs_tick;
}

static void move_frame(xg_thread_log *to, xg_thread_log *from, xg_coroutine *coroutine,
                       uint64_t shift) {
  const xg_open_frame moved = from->frames[1];
  xg_open_frame *frame = xg_push_frame(to, moved.id, moved.sp, moved.flags);
  frame->own_start = moved.own_start + from->not_own - to->not_own + shift;
  to->entries[to->depth] = from->entries[1];
  to->entries[to->depth].time += shift;
  to->entries[to->depth].waited = to->waited;
  to->written = from->written ? to->depth : to->written;
  if (from->watched && !to->watched++)
    to->watched_since = from->watched_since;
  coroutine->depth = to->depth;
  from->depth = from->written = from->watched = 0;
}

/* What the awaiter has above its own frame is only its way of awaiting. */
void xg_place_beneath(xg_thread_log *thread, xg_coroutine *coroutine, xg_coroutine *awaiter,
                      uint64_t time) {
  xg_lane *lane = coroutine->lane;
  xg_thread_log *from = xg_log_of(lane);
  if (awaiter && !lane->runner) {
    xg_begin_buffer(from);
    if (from->written)
      xg_tell_waits(from, &from->waited, from->time + 1);
    xg_thread_log *to = xg_borrow_log(thread, awaiter->lane, time);
    const uint64_t start = find_start(thread, to, coroutine, awaiter, time);
    if (start) {
      const bool in_ramp = start == coroutine->began && start < to->time;
      const uint64_t untold = less(to->waited.of[XG_SUSPENDED], to->told.of[XG_SUSPENDED]);
      to->waited.of[XG_SUSPENDED] -=
          in_ramp ? MIN(less(coroutine->created, coroutine->began), untold) : 0;
      xg_end_frames(to, awaiter->depth, to->time);
      move_records(to, from, coroutine, MAX(start, to->collector->out.ticks + to->needs_tick));
      move_frame(to, from, coroutine, start - coroutine->began);
      if (to != thread)
        to->time = from->time + (start - coroutine->began);
      coroutine->lane = awaiter->lane;
    }
    xg_put_lane_away(awaiter->lane);
  }
  from->held_from = 0;
  xg_put_lane_away(lane);
  xg_begin_buffer(thread);
}

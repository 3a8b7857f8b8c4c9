/* Follows the kernel's records of when a thread left the processor, and the recorder's own work. */
#include "record/collect/frames.h"

/* The slow path's work can take the first of these, but only a wait the second. */
enum { LONG_SLOW_PATHS_A_SECOND = 50000, PREEMPTED_SLOW_PATHS_A_SECOND = 4000 };

void xg_tell_policy_of_wait(const xg_collector *collector, const xg_place *place, uint64_t length) {
  xg_path path = {.count = place->frame_count};
  for (size_t i = 0; i < path.count; i++)
    path.ids[i] = place->frames[i];
  if ((int64_t)length > xg_slow_ticks(collector))
    xg_path_took(&path, collector->functions, length, XG_SLEPT);
}

/* A poll that finds a short wait stands for the others that it has missed. */
static void explain_by_poll(xg_thread_log *thread, xg_detail *wait) {
  xg_gaps *gaps = &thread->gaps;
  const xg_collector *collector = thread->collector;
  const uint64_t interval = (uint64_t)(collector->ticks_per_second / XG_POLLS_A_SECOND);
  const bool stands_for_more =
      !collector->sees_calls && (int64_t)wait->length > xg_slow_ticks(collector);
  wait->kind = gaps->asleep_as;
  if (wait->kind == XG_BLOCKED) {
    xg_explain_wait(wait, &gaps->asleep_for, gaps->asleep_in);
    xg_tell_policy_of_wait(collector, wait->place,
                           MAX(wait->length, stands_for_more ? interval : 0));
  }
  xg_forget_sleep(gaps);
}

void xg_add_timed_wait(xg_thread_log *thread, xg_wait_kind kind, uint64_t length, uint64_t end) {
  xg_gaps *gaps = &thread->gaps;
  if (!length)
    return;
  xg_detail wait = {.kind = kind, .start = end - length, .length = length};
  if (kind == XG_BLOCKED && gaps->asleep_in && gaps->asleep_at >= wait.start &&
      gaps->asleep_at <= end)
    explain_by_poll(thread, &wait);
  *(kind == XG_BLOCKED ? &gaps->blocked_at : &gaps->preempted_at) = end;
  thread->gap.of[wait.kind] += length;
  gaps->slow_path_off += thread->slow_path_began ? length : 0;
  xg_add_detail(thread, wait);
}

/* In the slow path a thread blocks only for `record`, which is the tracer's time. */
static void end_wait(xg_thread_log *thread, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  const uint64_t length = time - MIN(time, MAX(gaps->off_since, thread->slow_path_ended));
  gaps->explained += length;
  gaps->switches++;
  gaps->blockings += gaps->off_kind == XG_BLOCKED;
  if (gaps->off_kind == XG_PREEMPTED || !thread->slow_path_began)
    xg_add_timed_wait(thread, gaps->off_kind, length, time);
}

void xg_handle_switch(xg_thread_log *thread, const xg_observation *seen) {
  xg_gaps *gaps = &thread->gaps;
  if (seen->kind == XG_SEEN_RESUMING && gaps->off_since)
    end_wait(thread, seen->time);
  const bool leaves = seen->kind == XG_SEEN_BLOCKING || seen->kind == XG_SEEN_PREEMPTED;
  gaps->off_since = leaves ? seen->time : 0;
  gaps->off_kind = seen->kind == XG_SEEN_BLOCKING ? XG_BLOCKED : XG_PREEMPTED;
}

/* What took long after its last usage was spent off the processor, which the next usage must not
 * count again. */
static void judge_unread_part(xg_thread_log *thread, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  const double rate = thread->collector->ticks_per_second;
  const uint64_t unread = time - MIN(time, MAX(thread->slow_path_began, gaps->usage_time));
  if ((double)unread > rate / LONG_SLOW_PATHS_A_SECOND)
    gaps->explained += unread;
  if ((double)unread > rate / PREEMPTED_SLOW_PATHS_A_SECOND &&
      gaps->usage_time >= thread->slow_path_began)
    xg_add_timed_wait(thread, XG_PREEMPTED, unread, time);
}

void xg_end_slow_path(xg_thread_log *thread, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  if (!thread->slow_path_began)
    return;
  if (!gaps->has_switches)
    judge_unread_part(thread, time);
  const uint64_t ticks = time - MIN(time, thread->slow_path_began + gaps->slow_path_off);
  thread->gap.of[XG_IN_TRACER] += ticks;
  thread->collector->slow_paths += ticks;
  thread->slow_path_began = gaps->slow_path_off = 0;
  thread->slow_path_ended = time;
}

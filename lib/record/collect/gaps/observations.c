/* Takes what was seen of a thread from outside, in order of time with its own events. */
#include "record/collect/frames.h"

enum { POLLS_IN_A_SILENCE = 16, RARER_BESIDE_HOOKS = 2 };

static xg_observation *observation_at(const xg_gaps *gaps, guint index) {
  return &g_array_index(gaps->observations, xg_observation, index);
}

static const xg_observation *next_observation(const xg_gaps *gaps) {
  return gaps->observations && gaps->next < gaps->observations->len
             ? observation_at(gaps, gaps->next)
             : NULL;
}

void xg_gaps_clear(xg_gaps *gaps) {
  for (; next_observation(gaps); gaps->next++)
    g_free(next_observation(gaps)->stack);
  g_clear_pointer(&gaps->observations, g_array_unref);
  xg_drop_details(gaps);
  g_clear_pointer(&gaps->details, g_array_unref);
  g_free(gaps->loop_place);
  g_free(gaps->delays);
  g_free(gaps->calls);
}

static int compare_times(const void *a, const void *b) {
  const uint64_t first = ((const xg_observation *)a)->time,
                 second = ((const xg_observation *)b)->time;
  return (first > second) - (first < second);
}

void xg_thread_log_observe(xg_thread_log *thread, const xg_observation *seen, size_t count) {
  xg_gaps *gaps = &thread->gaps;
  if (!gaps->observations)
    gaps->observations = g_array_new(FALSE, FALSE, sizeof *seen);
  if (gaps->next)
    g_array_remove_range(gaps->observations, 0, gaps->next);
  gaps->next = 0;
  const guint before = gaps->observations->len;
  g_array_append_vals(gaps->observations, seen, (guint)count);
  for (guint i = MAX(before, 1); i < gaps->observations->len; i++) {
    if (observation_at(gaps, i)->time < observation_at(gaps, i - 1)->time) {
      g_array_sort(gaps->observations, compare_times);
      break;
    }
  }
}

static void handle(xg_thread_log *thread, const xg_observation *seen) {
  xg_gaps *gaps = &thread->gaps;
  const bool counts = thread->time && seen->time >= thread->time && xg_is_heeded(thread);
  gaps->has_switches |= seen->kind != XG_SEEN_ASLEEP;
  if (seen->kind == XG_SEEN_EXITING)
    gaps->exited = seen->time;
  if (!counts) {
    gaps->off_since = 0;
    return;
  }
  if (seen->kind == XG_SEEN_ASLEEP) {
    xg_handle_sleeper(thread, seen->stack, seen->time);
    return;
  }
  /* Freeing a process's memory may come between its death and this record. */
  gaps->observed = seen->kind == XG_SEEN_EXITING ? gaps->observed : seen->time;
  xg_handle_switch(thread, seen);
  if (seen->kind == XG_SEEN_RUNNING && !thread->slow_path_began)
    xg_handle_sample(thread, seen->stack, seen->time);
}

static void observe_until(xg_thread_log *thread, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  for (const xg_observation *seen; (seen = next_observation(gaps)) && seen->time < time;) {
    gaps->next++;
    handle(thread, seen);
    g_free(seen->stack);
  }
}

/* An event proves that the thread runs, even if the record of its return was lost. One whose time
 * was taken just before a preemption that has been handled comes after it. */
uint64_t xg_observe_before_event(xg_thread_log *thread, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  observe_until(thread, time);
  if (time > gaps->off_since)
    gaps->off_since = 0;
  return MAX(time, gaps->observed);
}

void xg_thread_log_catch_up(xg_thread_log *thread, uint64_t time) {
  /* What follows a thread's last words is its exit, which is no part of its calls. */
  if (!thread->said_ending)
    observe_until(thread, time);
}

const xg_raw_event *xg_find_observed_event(const xg_thread_log *thread, const xg_raw_event *event,
                                           const xg_raw_event *end) {
  const xg_observation *seen = next_observation(&thread->gaps);
  if (thread->gaps.off_since)
    return event;
  if (!seen)
    return end;
  const uint64_t limit = xg_stamp(seen->time, 0);
  while (event < end && (event->head == XG_MARK_CALLER ||
                         (!xg_head_is_mark(event->head) && (int64_t)(event->stamp - limit) < 0)))
    event++;
  return event;
}

void xg_thread_log_set_sampler(xg_thread_log *thread, xg_unsampled unsampled) {
  thread->gaps.unsampled = unsampled;
  thread->gaps.has_switches = false;
  thread->gaps.off_since = 0;
}

bool xg_thread_log_has_switches(const xg_thread_log *thread) {
  return thread->gaps.has_switches;
}

/* Polls grow rarer as a silence lasts, and end once the thread has been found asleep. Where the
 * runtime sees system calls, they are needed only for waits that do not end. */
bool xg_thread_log_poll(xg_thread_log *thread, uint64_t now, bool last) {
  xg_gaps *gaps = &thread->gaps;
  const uint64_t heard = MAX(MAX(thread->time, thread->slow_path_ended), gaps->observed);
  const double interval = thread->collector->ticks_per_second / XG_POLLS_A_SECOND *
                          (thread->collector->sees_calls ? RARER_BESIDE_HOOKS : 1);
  const double silence = (double)(now - MIN(now, heard));
  const bool is_due =
      (double)(now - gaps->polled_at) > MAX(silence / POLLS_IN_A_SILENCE, interval) &&
      (silence > interval || !thread->collector->sees_calls) &&
      !(gaps->has_switches && gaps->asleep_in && gaps->asleep_at > heard);
  if (!gaps->process || !thread->time || !xg_is_heeded(thread) || !(is_due || last))
    return false;
  gaps->polled_at = now;
  xg_observation seen;
  if (xg_poll_sleeper(gaps->process, thread->head.tid, &seen))
    xg_thread_log_observe(thread, &seen, 1);
  char *name =
      last || silence > interval ? xg_read_thread_name(gaps->process, thread->head.tid) : NULL;
  if (name)
    xg_name_thread(thread, name);
  xg_thread_log_flush(thread);
  g_free(name);
  return true;
}

void xg_thread_log_set_process(xg_thread_log *thread, const xg_process *process) {
  thread->gaps.process = process;
}

/* Finds waits from a thread's own readings of its usage, which come after each long gap.
 *
 * Wall time less processor time was spent waiting. Beside the kernel's switch records, that is only
 * what they miss, such as the time for which a virtual machine was not run.
 *
 * If a thread has both slept and been preempted in one gap, its run-queue delay in /proc tells
 * the two apart. */
#include "record/collect/frames.h"

#include "record/clock.h"

#include <string.h>

/* In nanoseconds. The two clocks disagree a little at each switch. */
enum {
  NOISE = 2000,
  NOISE_WITHOUT_SWITCH = 5000,
  NOISE_BESIDE_SWITCH_RECORDS = 100000,
  SHORTEST_WORTH_SPLITTING = 100000,
  FRESH_DELAY = 6000000,
  CROWDED_FOR = 500000000,
};
enum { FEW_SWITCHES = 4 };

static uint64_t ticks_of(const xg_thread_log *thread, uint64_t nanoseconds) {
  return (uint64_t)MIN((double)nanoseconds * thread->collector->ticks_per_second / 1e9, 0x1p63);
}

static uint64_t less(uint64_t a, uint64_t b) {
  return a - MIN(a, b);
}

static uint64_t count_switches(const xg_gaps *gaps, xg_thread_usage now) {
  return now.voluntary_switches - gaps->usage.voluntary_switches + now.forced_switches -
         gaps->usage.forced_switches;
}

static bool has_blocked(const xg_gaps *gaps, xg_thread_usage now) {
  return now.voluntary_switches - gaps->usage.voluntary_switches > gaps->blockings;
}

/* In a system call that blocks, the wait for a processor is the end of the wait. */
static bool is_mixed(const xg_gaps *gaps, xg_thread_usage now) {
  return !gaps->has_switches && !(now.call_ticks && count_switches(gaps, now) <= 2) &&
         has_blocked(gaps, now) && now.forced_switches != gaps->usage.forced_switches;
}

static uint64_t time_off(const xg_thread_log *thread, xg_thread_usage now, uint64_t time) {
  const xg_gaps *gaps = &thread->gaps;
  const uint64_t ran = ticks_of(thread, now.cpu_nanoseconds - gaps->usage.cpu_nanoseconds);
  const uint64_t off = less(less(less(time, gaps->usage_time), gaps->explained), ran);
  const uint64_t noise = gaps->has_switches ? NOISE_BESIDE_SWITCH_RECORDS + gaps->switches * NOISE
                         : count_switches(gaps, now) ? 0
                                                     : NOISE_WITHOUT_SWITCH;
  return gaps->usage_time && off > ticks_of(thread, noise) ? off : 0;
}

/* The part of the time off the processor that belongs to the last gap. Of many switches, all but
 * one may have been in the short gaps before it. */
static uint64_t time_off_in_gap(const xg_thread_log *thread, xg_thread_usage now, uint64_t time) {
  const xg_gaps *gaps = &thread->gaps;
  const bool is_bounded = now.call_ticks && now.call_ticks < UINT32_MAX;
  const uint64_t start =
      MAX(MAX(thread->time, thread->slow_path_ended), is_bounded ? less(time, now.call_ticks) : 0);
  const uint64_t unreported = less(count_switches(gaps, now), gaps->switches);
  const uint64_t usual = (uint64_t)(thread->collector->ticks_per_second / XG_LONG_GAPS_A_SECOND);
  const uint64_t earlier =
      unreported < FEW_SWITCHES ? 0 : MIN(less(start, gaps->usage_time), (unreported - 1) * usual);
  uint64_t unfilled = less(time, thread->time);
  for (size_t i = 0; i < XG_WAIT_KINDS; i++)
    unfilled = less(unfilled, thread->gap.of[i]);
  return MIN(less(time_off(thread, now, time), earlier), MIN(less(time, start), unfilled));
}

static void read_delay(xg_thread_log *thread) {
  xg_gaps *gaps = &thread->gaps;
  uint64_t nanoseconds;
  const uint64_t time = xg_ticks();
  if (!gaps->process || !xg_read_delay(gaps->process, thread->head.tid, &nanoseconds))
    return;
  if (!gaps->delays)
    gaps->delays = g_new(xg_delay, XG_KEPT_DELAYS);
  if (gaps->delay_count == XG_KEPT_DELAYS)
    memmove(gaps->delays, gaps->delays + 1, --gaps->delay_count * sizeof *gaps->delays);
  gaps->delays[gaps->delay_count++] = (xg_delay){time, nanoseconds};
}

/* A thread that has been preempted lately is read in every round, so that each of its gaps has a
 * reading close on either side. */
bool xg_thread_log_read_delay(xg_thread_log *thread, uint64_t now, bool thorough) {
  const xg_gaps *gaps = &thread->gaps;
  const uint64_t last = gaps->delay_count ? gaps->delays[gaps->delay_count - 1].time : 0;
  const bool crowded =
      gaps->preempted_at && now < gaps->preempted_at + ticks_of(thread, CROWDED_FOR);
  if (gaps->has_switches || !gaps->usage_time || !xg_is_heeded(thread) ||
      !(crowded || !last || (thorough && gaps->blocked_at > less(last, now - last))))
    return false;
  read_delay(thread);
  return true;
}

/* The kernel adds a delay to its sum when the delay ends. So the sum is known at the start of the
 * gap from the readings before it, and the preemptions since. */
static void follow_delay(xg_gaps *gaps, uint64_t until) {
  for (size_t i = 0; i < gaps->delay_count && gaps->delays[i].time <= until; i++) {
    gaps->delay = MAX(gaps->delay, gaps->delays[i].nanoseconds);
    gaps->knows_delay = true;
  }
}

static uint64_t delay_in_gap(const xg_thread_log *thread, uint64_t start, uint64_t end) {
  const xg_gaps *gaps = &thread->gaps;
  for (size_t i = 0; gaps->knows_delay && i < gaps->delay_count; i++) {
    const xg_delay after = gaps->delays[i];
    if (after.time < end)
      continue;
    const uint64_t delay = ticks_of(thread, less(after.nanoseconds, gaps->delay));
    return after.time - end <= ticks_of(thread, FRESH_DELAY)
               ? delay
               : (uint64_t)((double)delay * (double)(end - start) / (double)(after.time - start));
  }
  return 0;
}

xg_waits xg_find_untold_waits(const xg_thread_log *thread, xg_thread_usage now, uint64_t time) {
  const xg_gaps *gaps = &thread->gaps;
  const uint64_t off = time_off_in_gap(thread, now, time);
  xg_waits waits = {0};
  if (!has_blocked(gaps, now))
    waits.of[XG_PREEMPTED] = off;
  else if (is_mixed(gaps, now))
    waits.of[XG_PREEMPTED] = MIN(off, delay_in_gap(thread, MIN(gaps->usage_time, time), time));
  waits.of[XG_BLOCKED] = off - waits.of[XG_PREEMPTED];
  return waits;
}

/* The waits are put at the end of the gap, unless the thread was found asleep before that. */
static void add_waits(xg_thread_log *thread, xg_waits waits, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  const uint64_t blocked = waits.of[XG_BLOCKED], preempted = waits.of[XG_PREEMPTED];
  if (gaps->has_switches) { /* when they were is not known, and others fill the gap */
    thread->gap.of[XG_BLOCKED] += blocked;
    thread->gap.of[XG_PREEMPTED] += preempted;
    return;
  }
  uint64_t woke = time - preempted;
  if (gaps->asleep_in && gaps->asleep_at >= MAX(thread->time, thread->slow_path_ended))
    woke = MIN(woke, gaps->asleep_at + blocked);
  xg_add_timed_wait(thread, XG_BLOCKED, blocked, woke);
  xg_add_timed_wait(thread, XG_PREEMPTED, preempted, time);
}

static void end_gap(xg_thread_log *thread, xg_thread_usage now, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  if (is_mixed(gaps, now) &&
      time_off(thread, now, time) > ticks_of(thread, SHORTEST_WORTH_SPLITTING)) {
    gaps->preempted_at = time;
    if (!gaps->delay_count || gaps->delays[gaps->delay_count - 1].time < time)
      read_delay(thread);
  }
  add_waits(thread, xg_find_untold_waits(thread, now, time), time);
  if (now.major_faults != gaps->usage.major_faults)
    xg_handle_page_faults(thread, now.major_faults - gaps->usage.major_faults,
                          MAX(thread->time, thread->slow_path_ended));
}

void xg_handle_usage(xg_thread_log *thread, xg_thread_usage now, uint64_t time) {
  xg_gaps *gaps = &thread->gaps;
  const uint64_t preempted_before = thread->gap.of[XG_PREEMPTED];
  follow_delay(gaps, MAX(MAX(thread->time, thread->slow_path_ended), gaps->usage_time));
  if (!thread->slow_path_began)
    end_gap(thread, now, time);
  else if (!gaps->has_switches && !has_blocked(gaps, now))
    xg_add_timed_wait(thread, XG_PREEMPTED,
                      MIN(time_off(thread, now, time),
                          less(time, MAX(thread->slow_path_began, gaps->usage_time))),
                      time);
  gaps->delay += (uint64_t)((double)(thread->gap.of[XG_PREEMPTED] - preempted_before) * 1e9 /
                            thread->collector->ticks_per_second);
  gaps->usage = now;
  gaps->usage_time = time;
  gaps->explained = gaps->blockings = gaps->switches = 0;
}

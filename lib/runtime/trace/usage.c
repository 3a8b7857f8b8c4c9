/* Reads a thread's usage after each gap that is long enough to hold a wait.
 *
 * With the kernel's switch records, only long gaps are read, for the time that a virtual machine
 * loses. Without them, a thread that switches in shorter gaps lowers its limit, and keeps it low
 * while enough readings find a switch. A reading makes preemption in the slow path likely, so a
 * second one tells that from the recorder's own work. */
#include "runtime/trace/thread.h"

#include <sys/resource.h>
#include <time.h>

/* In usual long gaps, or in parts of one. */
enum { GAPS_WITH_SWITCH_RECORDS = 25, GAPS_BETWEEN_SEARCHES = 500, SHORTEST_GAP_PARTS = 32 };
enum { MANY_SWITCHES = 4, FIRST_CREDIT = 24, MOST_CREDIT = 128, GAIN = 3, LOSS = 2 };

uint64_t xg_read_clock(int clock) {
  struct timespec time = {0, 0};
  XG_SYSTEM_CALL(SYS_clock_gettime, clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Reading the clock lets the scheduler see that the thread's turn is over, so that comes last. */
static xg_thread_usage read_usage(void) {
  struct rusage usage;
  usage.ru_nvcsw = usage.ru_nivcsw = usage.ru_majflt = 0;
  XG_SYSTEM_CALL(SYS_getrusage, RUSAGE_THREAD, &usage);
  return (xg_thread_usage){xg_read_clock(CLOCK_THREAD_CPUTIME_ID), (uint64_t)usage.ru_nvcsw,
                           (uint64_t)usage.ru_nivcsw, (uint32_t)usage.ru_majflt, 0};
}

static uint64_t switches_of(xg_thread_usage usage) {
  return usage.voluntary_switches + usage.forced_switches;
}

static void remember(xg_readings *readings, uint64_t time, xg_thread_usage usage) {
  readings->time = time;
  readings->switches = switches_of(usage);
  readings->blockings = usage.voluntary_switches;
}

bool xg_add_baseline(xg_thread *thread) {
  if (!xg_can(thread, XG_CALLS_WAITS))
    return true;
  const uint64_t time = xg_now();
  const xg_thread_usage usage = read_usage();
  remember(&thread->readings, time, usage);
  return xg_add_payload(thread, &usage, sizeof usage) &&
         xg_add_mark(thread, XG_MARK_BASELINE, 0, time);
}

/* Switches that no reading has followed were in short gaps. So for a while every gap that could
 * hold one is long, and the limit rises again as far as the readings keep finding none. */
static void adapt(xg_readings *readings, uint64_t time, uint64_t gap, uint64_t switches) {
  const uint64_t usual = xg_shared->long_gap;
  if (switches >= MANY_SWITCHES && time - gap - readings->time > usual &&
      time - readings->searched_at > GAPS_BETWEEN_SEARCHES * usual) {
    readings->searched_at = time;
    readings->short_limit = usual / SHORTEST_GAP_PARTS;
    readings->credit = FIRST_CREDIT;
  } else if (gap < usual && readings->short_limit) {
    readings->credit += !switches ? -LOSS : readings->credit < MOST_CREDIT ? GAIN : 0;
    if (readings->credit > 0)
      return;
    readings->short_limit = 2 * readings->short_limit < usual ? 2 * readings->short_limit : 0;
    readings->credit = FIRST_CREDIT;
  }
}

static void set_long_gap(xg_thread *thread) {
  const uint64_t usual = xg_shared->long_gap, lowered = thread->readings.short_limit;
  const uint64_t ticks = thread->slot->has_switches ? GAPS_WITH_SWITCH_RECORDS * usual
                         : lowered && xg_can(thread, XG_CALLS_WAITS) ? lowered
                                                                     : usual;
  thread->long_gap = xg_stamp(ticks, 0);
}

/* A short system call shows that the thread runs, as well as an event does. */
uint64_t xg_last_heard(const xg_thread *thread, uint64_t time) {
  const uint64_t event = xg_stamp_time(xg_last_event(thread).stamp, time);
  return event > thread->readings.called_at ? event : thread->readings.called_at;
}

bool xg_is_reading_due(const xg_thread *thread, uint64_t since, uint64_t time) {
  return xg_stamp(time - since, 0) >= thread->long_gap ||
         time - thread->readings.time > GAPS_WITH_SWITCH_RECORDS * xg_shared->long_gap;
}

bool xg_read_usage_if_due(xg_thread *thread, uint64_t time, xg_thread_usage *usage) {
  xg_readings *readings = &thread->readings;
  const bool due =
      xg_can(thread, XG_CALLS_WAITS) &&
      (readings->ends_call ||
       xg_is_reading_due(thread, xg_stamp_time(xg_last_event(thread).stamp, time), time));
  if (due) {
    const uint64_t gap = time - xg_last_heard(thread, time);
    *usage = read_usage();
    usage->call_ticks = !readings->ends_call ? 0 : gap < UINT32_MAX ? (uint32_t)gap : UINT32_MAX;
    adapt(readings, time, gap, switches_of(*usage) - readings->switches);
    remember(readings, time, *usage);
  }
  readings->ends_call = false;
  set_long_gap(thread);
  return due;
}

#include "record/clock.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { TRIES = 5, SHORTEST_SPAN_NANOSECONDS = 200000, SPAN_NANOSECONDS = 1000000 };

static const double most_deviation = 0.01;

uint64_t xg_ticks(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return 0;
#endif
}

/* The try that was interrupted least. */
static xg_moment read_both_clocks(void) {
  xg_moment best = {0, 0};
  uint64_t narrowest = UINT64_MAX;
  for (int i = 0; i < TRIES; i++) {
    struct timespec now;
    uint64_t before = xg_ticks();
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    uint64_t width = xg_ticks() - before;
    if (width < narrowest) {
      narrowest = width;
      best = (xg_moment){before + width / 2, (double)now.tv_sec * 1e9 + (double)now.tv_nsec};
    }
  }
  return best;
}

static xg_moment moment_after(xg_moment earlier, double nanoseconds) {
  xg_moment now;
  do
    now = read_both_clocks();
  while (fabs(now.nanoseconds - earlier.nanoseconds) < nanoseconds);
  return now;
}

static double rate_between(xg_moment earlier, xg_moment later) {
  return (double)(int64_t)(later.ticks - earlier.ticks) / (later.nanoseconds - earlier.nanoseconds);
}

static bool agree(double rate, double other) {
  return fabs(rate - other) <= most_deviation * rate;
}

/* While the machine is suspended, the clock stands still, and the counter runs on or starts again.
 * So a span is left out if its rate differs from that of the others. */
double xg_ticks_per_second(void) {
  static xg_moment last, sum;
  if (!xg_ticks())
    return 0;
  for (int attempts = 0; !sum.ticks;) {
    const xg_moment first = read_both_clocks(),
                    middle = moment_after(first, SHORTEST_SPAN_NANOSECONDS);
    last = moment_after(middle, SHORTEST_SPAN_NANOSECONDS);
    if (agree(rate_between(first, middle), rate_between(middle, last)) || ++attempts > TRIES)
      sum = (xg_moment){last.ticks - first.ticks, last.nanoseconds - first.nanoseconds};
  }
  const xg_moment now = read_both_clocks();
  const double rate = (double)sum.ticks / sum.nanoseconds;
  if (fabs(now.nanoseconds - last.nanoseconds) < SPAN_NANOSECONDS)
    return 1e9 * rate;
  if (agree(rate, rate_between(last, now)))
    sum = (xg_moment){sum.ticks + now.ticks - last.ticks,
                      sum.nanoseconds + now.nanoseconds - last.nanoseconds};
  last = now;
  return 1e9 * (double)sum.ticks / sum.nanoseconds;
}

/* A virtual machine may hide the processor's own word for it. */
bool xg_ticks_are_steady(void) {
#ifdef __x86_64__
  enum { INVARIANT_COUNTER = 1 << 8 };
  const unsigned power_management = 0x80000007;
  unsigned unused, features;
  if (__get_cpuid(power_management, &unused, &unused, &unused, &features) &&
      (features & INVARIANT_COUNTER))
    return true;
  char *text = NULL;
  const bool steady =
      !g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) || strstr(text, " constant_tsc");
  g_free(text);
  return steady;
#else
  return true;
#endif
}

/* When the pauses between readings vary, a fine counter gives nearly every difference. A coarse one
 * gives narrow clusters, a step apart. */
uint64_t xg_clock_step(void) {
  enum { READINGS = 4096, LONGEST_PAUSE = 64, WIDEST = 512, JITTER = 3, DENSE_RUN = 8 };
  static uint64_t step;
  if (step || !xg_ticks())
    return step;
  bool seen[WIDEST] = {false};
  for (unsigned i = 0; i < READINGS; i++) {
    const uint64_t before = xg_ticks();
    for (volatile unsigned pause = i % LONGEST_PAUSE; pause > 0; pause = pause - 1)
      continue;
    const uint64_t difference = xg_ticks() - before;
    seen[MIN(difference, WIDEST - 1)] = true;
  }
  step = WIDEST;
  for (unsigned difference = 1, last = 0, first = 0; difference < WIDEST - 1; difference++) {
    if (!seen[difference])
      continue;
    if (last && difference - last > JITTER)
      step = MIN(step, difference - first);
    first = last && difference - last <= JITTER ? first : difference;
    last = difference;
    if (last - first > DENSE_RUN)
      step = 1;
  }
  return step = step == WIDEST ? 1 : step;
}

static double offset_of_time_namespace(void) {
  char *text = NULL;
  long long seconds = 0, nanoseconds = 0;
  if (g_file_get_contents("/proc/self/timens_offsets", &text, NULL, NULL) &&
      sscanf(text, "monotonic %lld %lld", &seconds, &nanoseconds) != 2)
    seconds = nanoseconds = 0;
  g_free(text);
  return (double)seconds * 1e9 + (double)nanoseconds;
}

xg_clock_bridge xg_clock_bridge_begin(void) {
  const xg_moment now = read_both_clocks();
  return (xg_clock_bridge){now, now, now, xg_ticks_per_second() / 1e9, offset_of_time_namespace()};
}

/* The rate is that of a span which holds the times, so that its error does not grow with them. */
void xg_clock_bridge_extend(xg_clock_bridge *bridge) {
  bridge->now = read_both_clocks();
  if (bridge->now.nanoseconds - bridge->later.nanoseconds > SPAN_NANOSECONDS) {
    bridge->earlier = bridge->later;
    bridge->later = bridge->now;
    const double rate = rate_between(bridge->earlier, bridge->now);
    bridge->rate = agree(bridge->rate, rate) ? rate : bridge->rate;
  }
}

uint64_t xg_clock_bridge_ticks(const xg_clock_bridge *bridge, uint64_t nanoseconds) {
  const double age = bridge->now.nanoseconds - bridge->offset - (double)nanoseconds;
  return bridge->now.ticks - (uint64_t)MAX(age * bridge->rate, 0);
}

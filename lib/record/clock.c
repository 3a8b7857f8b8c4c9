#include "record/clock.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { TRIES = 5, SHORTEST_SPAN_NANOSECONDS = 200000, SPAN_NANOSECONDS = 1000000 };

static const double most_deviation = 0.01;

typedef struct {
  uint64_t ticks;
  double nanoseconds;
} moment;

uint64_t xg_ticks(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return 0;
#endif
}

/* The try that was interrupted least. */
static moment read_both_clocks(void) {
  moment best = {0, 0};
  uint64_t narrowest = UINT64_MAX;
  for (int i = 0; i < TRIES; i++) {
    struct timespec now;
    uint64_t before = xg_ticks();
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    uint64_t width = xg_ticks() - before;
    if (width < narrowest) {
      narrowest = width;
      best = (moment){before + width / 2, (double)now.tv_sec * 1e9 + (double)now.tv_nsec};
    }
  }
  return best;
}

static moment moment_after(moment earlier, double nanoseconds) {
  moment now;
  do
    now = read_both_clocks();
  while (fabs(now.nanoseconds - earlier.nanoseconds) < nanoseconds);
  return now;
}

static double rate_between(moment earlier, moment later) {
  return (double)(int64_t)(later.ticks - earlier.ticks) / (later.nanoseconds - earlier.nanoseconds);
}

static bool agree(double rate, double other) {
  return fabs(rate - other) <= most_deviation * rate;
}

/* While the machine is suspended, the clock stands still, and the counter runs on or starts again.
 * So a span is left out if its rate differs from that of the others. */
double xg_ticks_per_second(void) {
  static moment last, sum;
  if (!xg_ticks())
    return 0;
  for (int attempts = 0; !sum.ticks;) {
    const moment first = read_both_clocks(),
                 middle = moment_after(first, SHORTEST_SPAN_NANOSECONDS);
    last = moment_after(middle, SHORTEST_SPAN_NANOSECONDS);
    if (agree(rate_between(first, middle), rate_between(middle, last)) || ++attempts > TRIES)
      sum = (moment){last.ticks - first.ticks, last.nanoseconds - first.nanoseconds};
  }
  const moment now = read_both_clocks();
  const double rate = (double)sum.ticks / sum.nanoseconds;
  if (fabs(now.nanoseconds - last.nanoseconds) < SPAN_NANOSECONDS)
    return 1e9 * rate;
  if (agree(rate, rate_between(last, now)))
    sum = (moment){sum.ticks + now.ticks - last.ticks,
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

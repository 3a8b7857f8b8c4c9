#include "record/clock.h"

#include <time.h>

enum { TRIES = 5, SHORTEST_SPAN_NANOSECONDS = 200000 };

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

double xg_ticks_per_second(void) {
  static moment first;
  if (!first.nanoseconds)
    first = read_both_clocks();
  moment now;
  do
    now = read_both_clocks();
  while (now.nanoseconds - first.nanoseconds < SHORTEST_SPAN_NANOSECONDS);
  return (double)(now.ticks - first.ticks) * 1e9 / (now.nanoseconds - first.nanoseconds);
}

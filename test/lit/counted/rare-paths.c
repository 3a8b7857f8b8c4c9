// clang-format off
// A slow call beneath a counted function is drawn under the path that made it, and not under the most
// used one. One slow call does not keep a hot function timed.
// RUN: %fresh && %gcc_cc -O2 %s -o prog && xgraph record ./prog
// RUN: xgraph stack trace.xray -f folded | awk '/;slow / { if (/guilty/) right += $NF; else wrong += $NF } \
// RUN:   END { print right, wrong; exit right <= wrong }'
// RUN: xgraph trace.xray -f json | %show count counted | awk '/^sleeps_once:/ { print; exit $3 < 0.7 * $2 }'
// clang-format on
#include <unistd.h>

#define TRACED __attribute__((noipa))

static volatile long sink;

TRACED void slow(void) {
  for (const unsigned long long start = __builtin_ia32_rdtsc();
       __builtin_ia32_rdtsc() - start < 30000000;)
    continue;
}

TRACED void helper(int is_slow) {
  if (is_slow)
    slow();
  sink++;
}

TRACED void innocent(void) {
  helper(0);
  sink++;
}

TRACED void guilty(int i) {
  helper(i % 400000 == 399999);
  sink++;
}

TRACED void sleeps_once(int i) {
  if (i == 1000000)
    usleep(40000);
  sink++;
}

int main(void) {
  for (int i = 0; i < 4000000; i++) {
    innocent();
    innocent();
    guilty(i);
  }
  for (int i = 0; i < 30000000; i++)
    sleeps_once(i);
}

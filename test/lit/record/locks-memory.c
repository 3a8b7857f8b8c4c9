// clang-format off
// The recorder maps so little that mlockall stays within an ordinary user's limit, before a burst of
// calls and after it.
// RUN: %fresh && %xray_cc %s -o prog && ulimit -S -l 8192
// RUN: xgraph record ./prog && %counts | grep -x 'leaf: 6000000'
// RUN: xgraph record --standby ./prog
// clang-format on
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static volatile long sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

/* Root may lock any amount, so it is measured. */
static long locked_kibibytes(void) {
  FILE *status = fopen("/proc/self/status", "r");
  long locked = -1;
  for (char line[256]; fgets(line, sizeof line, status);)
    locked = strncmp(line, "VmLck:", 6) != 0 ? locked : strtol(line + 6, NULL, 10);
  fclose(status);
  return locked;
}

int main(void) {
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 3000000; i++)
      leaf();
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0 || locked_kibibytes() > 8192)
      return 1;
  }
  return 0;
}

// clang-format off
// A hot short function is timed if it is sometimes slow, also if it only becomes so, and if the user
// names it.
// RUN: %fresh && %xray_cc %s -o prog && xgraph record ./prog
// RUN: xgraph trace.xray -f json | %show timed count max > shown && FileCheck %s < shown
// RUN: awk '/^(spins|sleeps|sleeps_later):/ && $4 > 1e6' shown | count 3
// CHECK-DAG: {{^}}short_always: False 3000000 -
// CHECK-DAG: {{^}}spins: {{-|True}} 400000
// CHECK-DAG: {{^}}sleeps: {{-|True}} 400000
// CHECK-DAG: {{^}}sleeps_later: {{-|True}} 3000000
//
// RUN: xgraph record --only 'short_always' ./prog brief
// RUN: xgraph trace.xray -f json | %show timed count | grep -E '^short_always: (-|True) 3000000'
// clang-format on
#include <time.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void short_always(void) {
  sink++;
}

__attribute__((noinline)) static void spins(int i) {
  if (i % 20000 == 0)
    for (const unsigned long long start = __builtin_ia32_rdtsc();
         __builtin_ia32_rdtsc() - start < 3000000;)
      continue;
}

__attribute__((noinline)) static void sleeps(int i) {
  if (i % 20000 == 0)
    usleep(1000);
  sink++;
}

__attribute__((noinline)) static void sleeps_later(int i) {
  if (i > 2600000 && i % 20000 == 0)
    usleep(10000);
  sink++;
}

int main(int argc, char **argv) {
  (void)argv;
  for (int i = 0; i < 3000000; i++) {
    short_always();
    if (argc == 1)
      sleeps_later(i);
  }
  for (int i = 0; argc == 1 && i < 400000; i++) {
    spins(i);
    sleeps(i);
  }
  return 0;
}

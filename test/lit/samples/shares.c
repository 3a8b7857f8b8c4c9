// clang-format off
// Samples give counted functions their shares, through untraced code and frame pointers too.
// DEFINE: %{check} = python3 %S/Inputs/shares.py
// RUN: %fresh && %xray_cc -fno-omit-frame-pointer %s -o prog && cc %S/../record/Inputs/refuses.c -o refuses
// RUN: xgraph record ./prog shares && %{check} shares
// RUN: ./refuses perf xgraph record ./prog shares && %{check} shares
//
// A counted function that turns out to block or to spin is timed again.
// RUN: for system in '' './refuses perf'; do for case in sleeps spins; do \
// RUN:   $system xgraph record --skip 'usleep|clock_gettime' ./prog $case && %{check} $case || exit 1; done; done
//
// On standby nothing is open, and a snapshot has samples of the threads that were there before.
// RUN: for system in '' './refuses perf'; do $system %S/Inputs/standby.sh && %{check} shares || exit 1; done
// clang-format on
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls)) static
#define UNTRACED __attribute__((noinline, xray_never_instrument)) static
#define MULTIPLY(x, times) __asm__ volatile(".rept " #times "\nimul %0, %0\n.endr" : "+r"(x))

static char mode;
static volatile int is_due;

UNTRACED double processor_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

UNTRACED unsigned helper(unsigned x) {
  MULTIPLY(x, 120);
  return x;
}

UNTRACED void delay(void) {
  is_due = 0;
  if (mode == 'l')
    usleep(20000);
  for (const double end = processor_time() + 0.02; mode == 'p' && processor_time() < end;)
    for (volatile int i = 0; i < 10000; i++)
      continue;
}

TRACED unsigned heavy(unsigned x) {
  return helper(x) + 1;
}

TRACED unsigned light(unsigned x) {
  if (is_due)
    delay();
  MULTIPLY(x, 40);
  return x;
}

TRACED unsigned both(unsigned x) {
  return heavy(light(x)) + 1;
}

TRACED unsigned batch(unsigned x) {
  for (int i = 0; i < 10000; i++)
    x = both(x);
  return x;
}

TRACED void *run(void *endless) {
  for (int round = 0; round < 12 || endless; round++) {
    for (const double end = processor_time() + (mode == 'h' ? 0.06 : 0.02); processor_time() < end;)
      batch(round);
    is_due = round > 2;
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  mode = argv[argc - 1][1];
  pthread_create(&thread, NULL, run, mode == 'n' ? &thread : NULL);
  puts("started");
  fflush(stdout);
  pthread_join(thread, NULL);
}

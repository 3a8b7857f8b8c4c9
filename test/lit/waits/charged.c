// clang-format off
// Each wait is charged to its own call, and to the right cause, by the program's own clocks. That
// holds with the kernel's switch records, and on a system that refuses them.
// RUN: %fresh && %xray_cc %s -o prog && cc %S/../record/Inputs/refuses.c -o refuses
// RUN: seq -f 'int f%%g(void) { return 0; }' 4000 > plugin.c && %xray_cc -O0 -shared -fPIC plugin.c -o plugin.so
// RUN: for system in '' './refuses perf'; do for case in crowded short yield wall plugin; do \
// RUN:   $system xgraph record --every-call ./prog $case > truth && \
// RUN:   python3 %S/Inputs/charged.py $case $(cat truth) || exit 1; done; done
// clang-format on
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls)) static
#define UNTRACED __attribute__((xray_never_instrument)) static

static int there[2], back[2], yields;
static double truth;

UNTRACED double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

UNTRACED void burn(double seconds) {
  for (const double start = now(CLOCK_THREAD_CPUTIME_ID);
       now(CLOCK_THREAD_CPUTIME_ID) - start < seconds;)
    for (volatile int i = 0; i < 5000; i++)
      continue;
}

UNTRACED void *hog(void *unused) {
  for (;;)
    burn(1);
  return unused;
}

UNTRACED void *peer(void *unused) {
  for (char byte; yields ? !sched_yield() : read(there[0], &byte, 1) == 1;)
    if (!yields && write(back[1], &byte, 1) != 1)
      break;
  return unused;
}

TRACED void plain(void) {
  burn(0.01);
}

TRACED void after_sleep(void) {
  truth -= now(CLOCK_MONOTONIC);
  usleep(50);
  truth += now(CLOCK_MONOTONIC);
  burn(0.01);
}

TRACED int ask(void) {
  char byte = 0;
  return yields ? sched_yield() : write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1;
}

TRACED void compute(void) {
  truth -= now(CLOCK_THREAD_CPUTIME_ID);
  burn(0.002);
  truth += now(CLOCK_THREAD_CPUTIME_ID);
}

TRACED void step(void) {
  for (volatile int i = 0; i < 40000; i++)
    continue;
}

TRACED void job(void) {
  truth -= now(CLOCK_MONOTONIC);
  for (int i = 0; i < 1500; i++)
    step();
  truth += now(CLOCK_MONOTONIC);
}

TRACED void load(void) {
  truth -= now(CLOCK_THREAD_CPUTIME_ID);
  if (!dlopen("./plugin.so", RTLD_NOW))
    puts(dlerror());
  truth += now(CLOCK_THREAD_CPUTIME_ID);
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  yields = !strcmp(name, "yield");
  const int exchanges = yields || !strcmp(name, "short");
  if (sched_setaffinity(0, sizeof one, &one) || pipe(there) || pipe(back))
    return 1;
  if (!strcmp(name, "plugin"))
    load();
  pthread_create(&(pthread_t){0}, NULL, exchanges ? peer : hog, NULL);
  for (int i = 0; !strcmp(name, "crowded") && i < 12; i++) {
    plain();
    after_sleep();
  }
  /* Beside another busy program, each yield gives a whole turn away. */
  const double deadline = now(CLOCK_MONOTONIC) + 1;
  for (int i = 0; exchanges && i < 20; i++) {
    for (int asked = 0; asked < 1000 && now(CLOCK_MONOTONIC) < deadline; asked++)
      ask();
    compute();
  }
  if (!strcmp(name, "wall"))
    job();
  printf("%f\n", truth);
}

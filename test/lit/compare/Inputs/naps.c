/* Usage: naps KIND MILLISECONDS
 * Benchmarks that sleep, so that a busy machine cannot change the verdict on them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static useconds_t microseconds;

__attribute__((noinline)) static void work(void) {
  usleep(microseconds);
  __asm__ volatile("");
}

__attribute__((noinline)) static void run_and_exit(void) {
  usleep(20 * microseconds);
  exit(0);
}

static inline __attribute__((always_inline)) double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  microseconds = (useconds_t)(1000 * strtod(argv[2], NULL));
  const double end = now() + 0.15;
  char line[16];
  while (strcmp(argv[1], "deadline") == 0 && now() < end)
    work();
  const int calls = strcmp(argv[1], "once") == 0 ? 1 : strcmp(argv[1], "often") == 0 ? 29 : 0;
  while (calls && now() < end)
    for (int i = 0; i < calls; i++)
      work();
  while (strcmp(argv[1], "inlined") == 0 && now() < end)
    for (volatile useconds_t i = 0; i < microseconds; i++)
      continue;
  while (strcmp(argv[1], "input") == 0 && fgets(line, sizeof line, stdin))
    work();
  if (strcmp(argv[1], "exit") == 0)
    run_and_exit();
  return 0;
}

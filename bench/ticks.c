/* Usage: ticks rdtsc|calls THREADS COUNT
 * Each thread reads the counter twice, or calls a function that does nothing, COUNT times. Prints
 * the processor time of one, in nanoseconds. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <xgraph/fdr.h>

enum { MOST_THREADS = 64 };

static long count;
static volatile unsigned long long sink;

__attribute__((noinline)) static void nothing(void) {
  __asm__ volatile("");
}

static void *run(void *calls) {
  unsigned long long sum = 0;
  for (long i = 0; i < count; i++) {
    if (calls)
      nothing();
    else {
      sum -= __builtin_ia32_rdtsc();
      sum += __builtin_ia32_rdtsc();
    }
  }
  sink = sum;
  return NULL;
}

int main(int argc, char **argv) {
  long threads = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
  if (threads < 1 || threads > MOST_THREADS)
    return 2;
  count = strtol(argv[3], NULL, 10);
  pthread_t started[MOST_THREADS];
  clock_t before = clock();
  for (long i = 0; i < threads; i++)
    pthread_create(&started[i], NULL, run, strcmp(argv[1], "calls") == 0 ? argv : NULL);
  for (long i = 0; i < threads; i++)
    pthread_join(started[i], NULL);
  printf("%f\n", (double)(clock() - before) * 1e9 / CLOCKS_PER_SEC / (double)(threads * count));
  return 0;
}

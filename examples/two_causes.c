/* A request handler with two planted causes of slow requests, for `xgraph tail` to find.
 *
 * In 1% of the requests, `lookup` calls `probe` 50 times as often. In another 1%, `save` sleeps.
 *
 *   clang -O1 -g -fxray-instrument -fxray-instruction-threshold=1 two_causes.c -o two_causes
 */
#include <stdio.h>
#include <time.h>

/* The functions are small, and would otherwise vanish into their callers. */
#define TRACED static __attribute__((noinline))

enum { REQUESTS = 5000, USUAL_PROBES = 4, ROUNDS = 2000 };

static volatile unsigned state = 1;

static inline __attribute__((always_inline)) void work(void) {
  for (int i = 0; i < ROUNDS; i++)
    state = state * 1664525 + 1013904223;
}

TRACED void parse(void) {
  work();
}

TRACED void probe(void) {
  work();
}

TRACED void lookup(unsigned long request) {
  int probes = request % 100 == 17 ? 50 * USUAL_PROBES : USUAL_PROBES;
  for (int i = 0; i < probes; i++)
    probe();
}

TRACED void save(unsigned long request) {
  work();
  if (request % 100 == 63)
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
}

/* XRay logs the first argument, so each slow call can be traced to its request. */
TRACED __attribute__((xray_always_instrument, xray_log_args(1))) void
handle(unsigned long request) {
  parse();
  lookup(request);
  save(request);
}

int main(void) {
  for (unsigned long request = 0; request < REQUESTS; request++)
    handle(request);
  printf("handled %d requests\n", REQUESTS);
  return 0;
}

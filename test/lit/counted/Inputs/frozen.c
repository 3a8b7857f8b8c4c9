/* Recorded once, as frozen.xray: gcc -O1 -g -pthread, then xgraph record. */
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned state;

static inline __attribute__((always_inline)) void mix(void) {
  for (int i = 0; i < 20; i++)
    state = state * 1664525 + 1013904223;
}

__attribute__((noinline)) void step(void) {
  mix();
}

__attribute__((noinline)) void rebuild(void) {
  pthread_mutex_lock(&lock);
  usleep(30000);
  pthread_mutex_unlock(&lock);
}

__attribute__((noinline)) void *janitor(void *unused) {
  pthread_setname_np(pthread_self(), "janitor");
  rebuild();
  return unused;
}

__attribute__((noinline)) void handle(void) {
  pthread_mutex_lock(&lock);
  for (int i = 0; i < 100000; i++)
    step();
  pthread_mutex_unlock(&lock);
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, janitor, NULL);
  usleep(10000);
  for (int i = 0; i < 10; i++)
    handle();
  return pthread_join(thread, NULL);
}

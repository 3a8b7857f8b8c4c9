/* Usage: contended ROUNDS. Sixteen threads take turns at four locks, so most calls wait. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 16, LOCKS = 4 };

static pthread_mutex_t locks[LOCKS];
static long rounds;

__attribute__((noinline)) void handle(long number) {
  pthread_mutex_t *lock = &locks[number % LOCKS];
  pthread_mutex_lock(lock);
  usleep(number % 500 ? 1 : 1000);
  pthread_mutex_unlock(lock);
  sched_yield();
}

static void *work(void *first) {
  for (long i = 0; i < rounds; i++)
    handle((long)first + i);
  return NULL;
}

int main(int count, char **words) {
  pthread_t threads[THREADS];
  rounds = count > 1 ? strtol(words[1], NULL, 10) : 0;
  for (long i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, work, (void *)i);
  for (long i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}

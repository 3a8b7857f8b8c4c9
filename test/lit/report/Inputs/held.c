/* Three of 300 requests wait for a lock that another thread holds while it computes. */
#include <pthread.h>
#include <semaphore.h>

#define TRACED __attribute__((noinline))

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked, taken;
static volatile long sink;

TRACED static void
spin_with_a_name_that_is_far_too_long_to_fit_on_a_phone_beside_its_figures(long rounds) {
  for (long i = 0; i < rounds; i++)
    sink += i;
}

TRACED static void rebuild(long rounds) {
  pthread_mutex_lock(&table_lock);
  sem_post(&taken);
  for (long i = 0; i < rounds; i++)
    sink += i;
  pthread_mutex_unlock(&table_lock);
  sink++;
}

TRACED static void *maintain(void *unused) {
  for (long i = 1; i <= 3; i++) {
    sem_wait(&asked);
    rebuild(20000000 + i * 10000000);
  }
  return unused;
}

TRACED static void lookup(void) {
  pthread_mutex_lock(&table_lock);
  sink++;
  pthread_mutex_unlock(&table_lock);
  sink++;
}

TRACED static void handle(void) {
  spin_with_a_name_that_is_far_too_long_to_fit_on_a_phone_beside_its_figures(1000);
  lookup();
  spin_with_a_name_that_is_far_too_long_to_fit_on_a_phone_beside_its_figures(10000);
  sink++;
}

int main(void) {
  pthread_t maintainer;
  sem_init(&asked, 0, 0);
  sem_init(&taken, 0, 0);
  pthread_create(&maintainer, NULL, maintain, NULL);
  for (int i = 1; i <= 300; i++) {
    if (i % 100 == 50) {
      sem_post(&asked);
      sem_wait(&taken);
    }
    handle();
  }
  return pthread_join(maintainer, NULL);
}

/* What bench/servers plants in three of redis's shortest, most called functions. */
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { PLANT_EVERY = 5000, PLANTED_MICROSECONDS = 8000 };

/* NOLINTBEGIN(*-unused-function) */
static inline __attribute__((always_inline)) int is_planted(void) {
  static unsigned calls;
  return ++calls % PLANT_EVERY == 0;
}

static inline __attribute__((always_inline)) void plant_sleep(void) {
  if (is_planted())
    usleep(PLANTED_MICROSECONDS);
}

static inline __attribute__((always_inline)) void plant_spin(void) {
  for (long left = is_planted() ? 3000L * PLANTED_MICROSECONDS : 0; left > 0; left--)
    __asm__ volatile("");
}

static pthread_mutex_t planted_lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold_planted_lock(void *unused) {
  pthread_mutex_lock(&planted_lock);
  usleep(PLANTED_MICROSECONDS);
  pthread_mutex_unlock(&planted_lock);
  return unused;
}

static inline __attribute__((always_inline)) void plant_lock(void) {
  pthread_t holder;
  if (is_planted() && pthread_create(&holder, NULL, hold_planted_lock, NULL) == 0)
    pthread_detach(holder);
  pthread_mutex_lock(&planted_lock);
  pthread_mutex_unlock(&planted_lock);
}
/* NOLINTEND(*-unused-function) */

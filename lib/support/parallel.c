#include "support/parallel.h"

#include "support/limits.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>

typedef struct {
  pthread_t thread;
  void (*work)(void *context, unsigned worker);
  void *context;
  unsigned number;
} worker;

static void *run_worker(void *argument) {
  const worker *self = argument;
  self->work(self->context, self->number);
  return NULL;
}

void xg_parallel(unsigned count, void (*work)(void *context, unsigned worker), void *context) {
  worker *workers = g_new(worker, count);
  unsigned started = 1;
  for (; started < count; started++) {
    workers[started] = (worker){.work = work, .context = context, .number = started};
    if (pthread_create(&workers[started].thread, NULL, run_worker, &workers[started]) != 0)
      break;
  }
  work(context, 0);
  for (unsigned i = 1; i < started; i++)
    pthread_join(workers[i].thread, NULL);
  g_free(workers);
}

unsigned xg_default_jobs(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return MIN(g_get_num_processors(), XG_MAX_JOBS);
  return (unsigned)MIN(CPU_COUNT(&allowed), XG_MAX_JOBS);
}

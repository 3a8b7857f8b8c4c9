/* Linked with --wrap=main, it runs a program's main in two threads at once. */
#include <pthread.h>
#include <stddef.h>

static int count;
static char **arguments;

/* NOLINTBEGIN(*-reserved-identifier) */
int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv);

static void *run(void *status) {
  *(int *)status = __real_main(count, arguments);
  return NULL;
}

int __wrap_main(int argc, char **argv) {
  count = argc;
  arguments = argv;
  pthread_t threads[2];
  int statuses[2];
  for (int i = 0; i < 2; i++)
    pthread_create(&threads[i], NULL, run, &statuses[i]);
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  return statuses[0] | statuses[1];
}
/* NOLINTEND(*-reserved-identifier) */

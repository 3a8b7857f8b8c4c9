/* A server of one thread, which handles a request for each line of its input. */
#include "../../record/Inputs/confine.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile unsigned sink;

__attribute__((noinline)) void handle(void) {
  usleep(100);
  sink++;
}

static void confine(void) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(few_calls));
}

__attribute__((noinline)) void serve(void) {
  for (char byte; read(STDIN_FILENO, &byte, 1) == 1; handle())
    if (byte == 'c')
      confine();
  sink++;
}

/* As the stacks of hundreds of threads do, it takes all the space beneath the libraries. */
static void crowd_libraries(void) {
  for (size_t size = 1 << 22; size >= 4096; size /= 32)
    for (int i = 0; i < 1000; i++)
      if (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        _exit(9);
}

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1)
    crowd_libraries();
  printf("%d\n", getpid());
  fflush(stdout);
#ifdef CONFINED
  confine();
#endif
  serve();
  return 0;
}

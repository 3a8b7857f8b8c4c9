/* A server of one thread, which handles a request for each line of its input. */
#include "../../record/Inputs/confine.h"

#include <stdio.h>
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

int main(void) {
  printf("%d\n", getpid());
  fflush(stdout);
#ifdef CONFINED
  confine();
#endif
  serve();
  return 0;
}

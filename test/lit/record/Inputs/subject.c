/* Calls leaf 2000 times, and then ends in the way that its argument names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

__attribute__((noinline)) static void nap(void) {
  usleep(30000);
  sink++;
}

int main(int argc, char **argv) {
  const char *ending = argc > 1 ? argv[1] : "0";
  for (int i = 0; i < 2000; i++)
    leaf();
  if (strcmp(ending, "nap") == 0)
    nap();
  if (strcmp(ending, "fork") == 0 && fork() == 0)
    leaf();
  if (strcmp(ending, "wait") == 0 && write(STDOUT_FILENO, "ready\n", 6) > 0)
    pause();
  if (strcmp(ending, "abort") == 0)
    abort();
  if (strcmp(ending, "run") == 0 && system(argv[2]) != 0)
    return 1;
  wait(NULL);
  return (int)strtol(ending, NULL, 10);
}

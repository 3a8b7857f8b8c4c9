/* Forks twelve children: some end at once, some make calls, and some outlive the parent. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int calls;

__attribute__((noinline)) static void in_parent(void) {
  calls++;
}

__attribute__((noinline)) static void in_child(void) {
  calls--;
}

int main(void) {
  for (int round = 0; round < 12; round++) {
    for (int i = 0; i < 700; i++)
      in_parent();
    pid_t child = fork();
    if (child == 0) {
      if (round % 3 == 2)
        usleep(100000 + 20000 * round);
      for (int i = 0; round % 3 && i < 600; i++)
        in_child();
      exit(0);
    }
    if (round % 3 != 2)
      waitpid(child, NULL, 0);
  }
  return 0;
}

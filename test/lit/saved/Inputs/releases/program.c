/* The program of the traces here. It has a thread, a recursion, a tail call and a sleep. */
#include <pthread.h>
#include <unistd.h>

#define KEPT static __attribute__((noinline))

static volatile int sink;

KEPT void leaf(int steps) {
  for (int i = 0; i < steps; i++)
    sink++;
}

KEPT void jumps(int steps) {
  leaf(steps + 1);
}

KEPT void recurses(int depth) {
  if (depth)
    recurses(depth - 1);
  sink++;
}

KEPT void naps(void) {
  usleep(2000);
  sink++;
}

KEPT void *work(void *argument) {
  for (int i = 0; i < 5; i++)
    jumps(1000 * i);
  recurses(3);
  naps();
  return argument;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, argv);
  pthread_join(thread, NULL);
  return work(&argc) == NULL;
}

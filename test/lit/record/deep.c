// clang-format off
// A ring knows the stack before each of its buffers, without a copy of it for each. So a ring that is
// smaller than one such copy still holds many calls.
// RUN: %fresh && %xray_cc %s -o prog && xgraph record --every-call --ring-size 1M ./prog
// RUN: xgraph trace.xray --strict -f json > profile.json && grep -q '"deepest":300003,' profile.json
// RUN: %show count < profile.json | grep -E '^down>leaf: [0-9]{5}$'
// clang-format on
#include <pthread.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

__attribute__((noinline)) static void down(long depth) {
  for (int i = 0; i < 10; i++)
    leaf();
  if (!depth)
    _exit(0);
  down(depth - 1);
  sink++;
}

__attribute__((noinline)) static void *run(void *unused) {
  down(300000);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_attr_t large;
  pthread_attr_init(&large);
  pthread_attr_setstacksize(&large, 64 << 20);
  pthread_create(&thread, &large, run, NULL);
  return pthread_join(thread, NULL);
}

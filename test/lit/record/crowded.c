// clang-format off
// This limit allows an arena of 16 chunks. While idle threads hold all but one, the main thread reuses
// its own. One thread more is not traced, and that is said.
// RUN: %fresh && %xray_cc %s -o prog && (ulimit -f 400 && xgraph record ./prog) 2> said
// RUN: grep 'some threads were not traced, as too many ran at once' said
// RUN: %counts > counts && grep -x 'main>leaf: 5000' counts && grep -x 'idle>leaf: 15' counts
// clang-format on
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t started;
static _Atomic int sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

static void *idle(void *unused) {
  leaf();
  sem_post(&started);
  pause();
  return unused;
}

int main(void) {
  sem_init(&started, 0, 0);
  for (int i = 0; i < 16; i++) {
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    sem_wait(&started);
  }
  for (int i = 0; i < 5000; i++)
    leaf();
  return 0;
}

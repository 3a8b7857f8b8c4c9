// clang-format off
// A child of clone(CLONE_VM) has its parent's thread-local storage. It is not traced, and the
// parent's calls are right.
// RUN: %fresh && %xray_cc %s -o prog && xgraph record ./prog shared 2> said
// RUN: grep 'a child of clone(CLONE_VM) was not traced' said
// RUN: %counts | FileCheck %s --implicit-check-not=child
// CHECK: main>parent_step: 300000
// CHECK: anomalies: .
//
// RUN: xgraph record ./prog && %counts | grep -x 'child>child_step: 300000'
// clang-format on
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

static volatile long sink;

__attribute__((noinline)) static void child_step(void) {
  sink++;
}

__attribute__((noinline)) static void parent_step(void) {
  sink--;
}

__attribute__((noinline)) static int child(void *unused) {
  (void)unused;
  for (int i = 0; i < 300000; i++)
    child_step();
  return 0;
}

int main(int argc, char **argv) {
  (void)argv;
  static _Alignas(16) char stack[1 << 18];
  const int pid = clone(child, stack + sizeof stack, SIGCHLD | (argc > 1 ? CLONE_VM : 0), 0);
  for (int i = 0; i < 300000; i++)
    parent_step();
  int status;
  return waitpid(pid, &status, 0) != pid || status;
}

/* A handler on a stack above the program's jumps within itself, and then out.
 * RUN: %fresh && %xray_cc %s -o prog && xgraph record ./prog
 * RUN: xgraph trace.xray --strict -f json | %show count | FileCheck %s
 * CHECK-DAG: handle>inside: 1
 * CHECK-DAG: interrupted>after: 1
 */
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static sigjmp_buf within, out;
static volatile int sink;

__attribute__((noinline)) static void inside(void) {
  sink++;
}

__attribute__((noinline)) static void after(void) {
  sink++;
}

__attribute__((noinline)) static void jump_within(void) {
  siglongjmp(within, 1);
}

static void handle(int signal) {
  if (!sigsetjmp(within, 0))
    jump_within();
  inside();
  siglongjmp(out, signal);
}

__attribute__((noinline)) static void interrupted(void) {
  if (!sigsetjmp(out, 1))
    raise(SIGUSR1);
  after();
}

__attribute__((noinline)) static void run(char *stack, size_t size) {
  sigaltstack(&(stack_t){stack, 0, size}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
  interrupted();
  sink++;
}

int main(void) {
  char stack[1 << 16];
  run(stack, sizeof stack);
  return 0;
}

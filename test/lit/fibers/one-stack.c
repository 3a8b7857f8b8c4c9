// clang-format off
// What moves the stack pointer far, and is no fiber.
// RUN: %fresh && %gcc_cc -O2 %s -o prog
// RUN: for options in "" --every-call "--skip hidden"; do xgraph record $options ./prog && \
// RUN:   xgraph convert -f yaml trace.xray > events.yaml && not grep 'thread: 1000000' events.yaml \
// RUN:   || exit 1; done
// RUN: xgraph record ./prog
// RUN: %S/Inputs/calls trace.xray leaf=big_frame:2,variable_frame:2,hidden_frame:2,hidden_handler:4,catches:2
// clang-format on
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static _Thread_local sigjmp_buf back;
static _Thread_local volatile int jumps;
static volatile int sink;

APART void leaf(volatile char *bytes) {
  *bytes = (char)sink;
}

APART void big_frame(void) {
  volatile char bytes[3 << 20];
  leaf(bytes);
}

APART void hidden_frame(void) {
  volatile char bytes[3 << 20];
  leaf(bytes);
}

APART void variable_frame(size_t size) {
  leaf(alloca(size));
  sink = 0;
}

APART void hidden_handler(int number) {
  volatile char bytes[4096];
  leaf(bytes);
  if (jumps)
    siglongjmp(back, number);
}

APART void catches(void) {
  volatile char byte;
  jumps = 1;
  if (!sigsetjmp(back, 1))
    (void)raise(SIGUSR1);
  leaf(&byte);
}

APART void *run(void *signal_stack) {
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = 1 << 16}, NULL);
  big_frame();
  hidden_frame();
  variable_frame((2 << 20) + (size_t)sink);
  (void)raise(SIGUSR1);
  catches();
  return NULL;
}

int main(void) {
  static char stacks[2][1 << 16];
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = hidden_handler, .sa_flags = SA_ONSTACK},
            NULL);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20);
  pthread_t other;
  pthread_create(&other, &attributes, run, stacks[0]);
  pthread_join(other, NULL);
  run(stacks[1]);
  return 0;
}

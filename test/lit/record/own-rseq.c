// clang-format off
// Where the C library has not taken a thread's one area for restartable sequences, the program may.
// RUN: %fresh && %xray_cc %s -o prog && export GLIBC_TUNABLES=glibc.pthread.rseq=0
// RUN: xgraph record ./prog && %counts | grep -x 'registers: 2'
//
// Signal handlers then cannot be traced while they interrupt a hook. That is said, and all else is
// exact.
// RUN: %xray_cc -O2 %S/Inputs/hazards.c -o hazards && xgraph record ./hazards registers
// RUN: xgraph record ./hazards signals > expected 2> said && %counts > counts
// RUN: grep -x "$(grep leaf expected)" counts && grep -x 'anomalies: .' counts
// RUN: grep -x "$(grep in_handler expected)" counts || grep 'handlers that interrupted the rec' said
// RUN: xgraph record ./hazards jumping-signals && %counts | grep 'jumping_signals>calls'
// clang-format on
#include <linux/rseq.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) static void *registers(void *failure) {
  static _Thread_local struct rseq area;
  return syscall(SYS_rseq, &area, 32, 0, 0x53053053) == 0 ? NULL : failure;
}

int main(void) {
  pthread_t thread;
  void *failure = &thread;
  pthread_create(&thread, NULL, registers, failure);
  pthread_join(thread, &failure);
  return failure || registers(&thread);
}

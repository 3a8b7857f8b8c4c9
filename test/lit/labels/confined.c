// clang-format off
// Under a filter that kills for process_vm_readv, values in registers are still read, and those in
// memory are empty.
// RUN: %fresh && %gcc_cc %s -o confined
// RUN: xgraph record --label text:arg1 --label number:arg1 -- ./confined 2>&1 | FileCheck %s --check-prefix=NOTE
// RUN: %S/Inputs/rows | FileCheck %s
// NOTE: a seccomp filter forbids process_vm_readv, so those labels are empty
// NOTE-NOT: signal
// CHECK: text []: 1
// CHECK: text [before]: 1
// CHECK: number [7]: 1
// clang-format on
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

volatile long sink;

__attribute__((noinline)) void text(const char *value) {
  sink = (long)value;
}

__attribute__((noinline)) void number(int value) {
  sink = value;
}

int main(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  text("before");
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) != 0)
    return 1;
  text("after");
  number(7);
}

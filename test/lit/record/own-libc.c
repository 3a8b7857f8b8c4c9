// clang-format off
// The program stands in for functions of the C library, and the recorder calls none of them.
// RUN: %fresh && %xray_cc %s -o clang-built && %gcc_cc %s -o gcc-built
// RUN: for program in clang-built gcc-built; do ./$program > untraced && \
// RUN:   xgraph record ./$program | cmp - untraced && %counts | FileCheck %s || exit 1; done
// CHECK-DAG: {{^}}socket: 2
// CHECK-DAG: {{^}}work>socket: 2
// CHECK-DAG: {{^}}close: 2
//
// It needs no library, and takes no function from one.
// RUN: readelf --dynamic %build/lib/xgraph/libxgraph-record.so | not grep -E 'NEEDED|JMPREL'
// RUN: nm --dynamic %build/lib/xgraph/libxgraph-record.so | not grep ' U '
// clang-format on
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static int (*next_close)(int);
static int opened, closed, mapped, keys;

__attribute__((constructor)) static void find_next(void) {
  next_close = (int (*)(int))dlsym(RTLD_NEXT, "close");
}

APART int socket(int domain, int type, int protocol) {
  opened++;
  return (int)syscall(SYS_socket, domain, type, protocol);
}

APART int close(int fd) {
  closed++;
  return next_close(fd);
}

APART void *mmap64(void *at, size_t size, int access, int flags, int fd, long offset) {
  mapped++;
  return (void *)syscall(SYS_mmap, at, size, access, flags, fd, offset);
}

APART int pthread_setspecific(/* NOLINT(*-parameter-name) */ pthread_key_t key, const void *value) {
  return keys += key || value;
}

APART static void *work(void *unused) {
  close(socket(1, 1, 0));
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  if (!fork()) {
    work(NULL);
    syscall(SYS_exit_group, 0);
  }
  wait(NULL);
  printf("%d %d %d %d\n", opened, closed, mapped, keys);
  return 0;
}

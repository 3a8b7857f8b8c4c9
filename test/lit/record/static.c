// clang-format off
// A static program is entered by ptrace, and nothing stays attached.
// RUN: %fresh && cc -O1 -static -pthread %s -o prog
// DEFINE: %{right} = %counts > counts && grep -x 'work>leaf: 3000' counts && grep -x 'main>in_child: 0' counts
// RUN: xgraph record ./prog && %{right}
// RUN: clang -O1 -static-pie -pthread %s -o pie && xgraph record ./pie && %{right}
// RUN: %if musl-gcc %{ musl-gcc -O1 -static %s -o musl && xgraph record ./musl && %counts | grep -x 'work>leaf: 3000' %}
// RUN: %exits 7 xgraph record ./prog fails
//
// However it is started: by exec, after vfork, by posix_spawn, or by another static program.
// RUN: echo 'import os; os.waitpid(os.posix_spawn("./prog", ["prog"], os.environ), 0)' > spawn.py
// RUN: xgraph record env ./prog && %{right} && xgraph record sh -c './prog; true' && %{right}
// RUN: xgraph record --only 'work|leaf' python3 spawn.py && xgraph trace*.xray -f json | %show count | grep -x 'work>leaf: 3000'
// RUN: rm trace.* && xgraph record ./prog starts ./pie && xgraph trace.xray trace.2.xray -f json | %show count | grep -x 'work>leaf: 6000'
//
// Its seccomp filter is seen, though no call of the C library is.
// RUN: xgraph record ./prog confines && %counts | grep -x 'work>leaf: 1003000'
//
// Where ptrace is forbidden, it runs untraced. LeakSanitizer needs ptrace too.
// RUN: cc %S/Inputs/refuses.c -o refuses && %exits 7 env ASAN_OPTIONS=detect_leaks=0 ./refuses trace xgraph record ./prog fails 2>&1 \
// RUN:   | grep 'not traced: ./prog is linked statically, and cannot be entered by ptrace'
// clang-format on
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __GLIBC__
#include "Inputs/confine.h"
#endif

static _Thread_local volatile long sink = 5;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

__attribute__((noinline)) static void *work(void *calls) {
  const long before = sink;
  for (long i = 0; i < (long)calls; i++)
    leaf();
  return sink == before + (long)calls ? NULL : calls;
}

__attribute__((noinline)) static void in_child(void) {
  _exit(work((void *)1000) != NULL);
}

static int is_attached(void) {
  char status[4096] = "";
  FILE *file = fopen("/proc/self/status", "r");
  return !file || !fread(status, 1, sizeof status - 1, file) || !strstr(status, "TracerPid:\t0");
}

int main(int argc, char **argv) {
  const char *how = argc > 1 ? argv[1] : "";
  pthread_t thread;
  void *wrong = work((void *)1000);
  int status;
  if (wrong || pthread_create(&thread, NULL, work, (void *)1000) || pthread_join(thread, &wrong))
    return 1;
  if (!fork())
    in_child();
  if (wrong || wait(&status) < 0 || status || is_attached())
    return 1;
  if (!strcmp(how, "starts"))
    execv(argv[2], argv + 2);
#ifdef __GLIBC__
  if (!strcmp(how, "confines")) {
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(few_calls));
    work((void *)1000000);
  }
#endif
  return strcmp(how, "fails") ? 0 : 7;
}

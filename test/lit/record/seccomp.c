// clang-format off
// The program's filter never kills it for a system call of the recorder's.
// DEFINE: %{slept} = python3 %S/Inputs/slept_in.py
// RUN: %fresh && %xray_cc %s -o clang-built && %gcc_cc %s -o gcc-built
// RUN: cc %S/Inputs/refuses.c -o refuses
// RUN: for program in clang-built gcc-built; do ./refuses perf xgraph record ./$program prctl 2> said && \
// RUN:   grep 'confined with seccomp, waiting counts as running' said && \
// RUN:   xgraph trace.xray --strict -f json 2> said | %show count | grep -x 'work>leaf: 1000000' && \
// RUN:   grep 'confined with seccomp' said || exit 1; done
//
// A filter for all threads at once, and threads and forks that begin under it.
// RUN: xgraph record ./clang-built threads && %counts | grep -x 'work>leaf: 4000000'
//
// A filter that the program installs by an instruction of its own.
// RUN: %xray_cc -DRAW %s -o raw && xgraph record ./raw raw && %counts | grep 'work>leaf: 1000000'
//
// The same from a library, whether linked or loaded later, and with a number that is no constant.
// RUN: cc -O2 -shared -fPIC %S/Inputs/raw_filter.c -o libfilter.so
// RUN: %gcc_cc %s -Wl,--no-as-needed ./libfilter.so -o linked
// RUN: for program in linked gcc-built clang-built; do xgraph record ./$program library 2> said && \
// RUN:   not grep 'is assumed' said && \
// RUN:   %counts | grep 'work>leaf: 1000000' || exit 1; done
//
// Until such code installs a filter that forbids something, it costs nothing.
// RUN: ./refuses perf xgraph record ./linked harmless-library 2> said && not grep seccomp said && %{slept} main
//
// If it cannot be guarded, the worst is assumed.
// RUN: cc -O2 -shared -fPIC -DNO_ROOM %S/Inputs/raw_filter.c -o libfilter.so
// RUN: xgraph record ./linked library 2>&1 | grep 'libfilter.so has code that may install a seccomp filter unseen'
//
// Strict mode forbids reading the clock too.
// RUN: xgraph record ./clang-built strict 2>&1 | grep "forbade reading the processor's counter"
// RUN: %counts | grep -x 'main>leaf: 1'
//
// A filter that allows our calls costs nothing, in the program or in a wrapper.
// RUN: cc %s -o wrapper && for words in './clang-built harmless' './wrapper harmless ./clang-built' \
// RUN:   './wrapper harmless ./wrapper harmless env ./clang-built'; do xgraph record $words 2> said && \
// RUN:   not grep seccomp said && %{slept} main || exit 1; done
// RUN: xgraph record ./clang-built harmless ./gcc-built && xgraph trace.2.xray | grep leaf
//
// One that forbids only what measures waits costs only those.
// RUN: ./refuses perf xgraph record ./wrapper no-waits ./clang-built 2>&1 | grep 'waiting counts as running'
// RUN: %counts | grep -x 'work>leaf: 1000000'
//
// A filter that the recorder has not seen may forbid anything.
// RUN: cc -static %s -o unseen && xgraph record ./wrapper harmless ./unseen exec ./clang-built | grep -x done
//
// Only a confined thread goes without, and those that it starts.
// RUN: ./refuses perf xgraph record ./clang-built one-thread && %{slept} free_thread && %{slept} main
// RUN: %counts | grep -x 'child_thread>work: 1'
//
// A program that could not reach record under a wrapper's filter is left alone.
// RUN: xgraph record ./wrapper exec ./clang-built > out 2> said
// RUN: grep -x done out && grep 'programs that start under its seccomp filter are not traced' said
//
// Asking whether seccomp exists changes nothing.
// RUN: xgraph record ./clang-built probe 2>&1 | not grep seccomp
// clang-format on
#include "Inputs/confine.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

__attribute__((noinline)) static void *work(void *unused) {
  for (int i = 0; i < 1000000; i++)
    leaf();
  return unused;
}

static void work_in_threads(void) {
  pthread_t before, after;
  pthread_create(&before, NULL, work, NULL);
  syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, FILTER(most_calls));
  pthread_create(&after, NULL, work, NULL);
  if (!fork()) {
    work(NULL);
    _exit(0);
  }
  int status;
  if (wait(&status) < 0 || status)
    _exit(9);
  pthread_join(before, NULL);
  pthread_join(after, NULL);
}

__attribute__((noinline)) static void *free_thread(void *unused) {
  usleep(20000);
  return unused;
}

__attribute__((noinline)) static void *child_thread(void *unused) {
  usleep(20000);
  work(NULL);
  return unused;
}

static void run_thread(void *(*routine)(void *unused)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, routine, NULL) != 0 || pthread_join(thread, NULL) != 0)
    _exit(9);
}

static void *confined_thread(void *unused) {
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(most_calls));
  run_thread(child_thread);
  return unused;
}

int main(int argc, char **argv) {
  const char *how = argc > 1 ? argv[1] : "";
  leaf();
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (!strcmp(how, "prctl"))
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(few_calls));
  if (!strcmp(how, "strict"))
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
  if (!strcmp(how, "threads"))
    work_in_threads();
  if (!strcmp(how, "probe")) {
    syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 1);
  }
  if (!strcmp(how, "one-thread")) {
    run_thread(confined_thread);
    run_thread(free_thread);
  }
  if (!strcmp(how, "exec"))
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(most_calls));
  if (!strcmp(how, "harmless"))
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(harmless));
  if (!strcmp(how, "no-waits"))
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(no_waits));
  if (!strcmp(how, "harmless-library"))
    ((void (*)(void))dlsym(dlopen("./libfilter.so", RTLD_NOW), "install_harmless_filter"))();
  if (argc > 2)
    execvp(argv[2], argv + 2);
  if (strcmp(how, "strict") != 0)
    usleep(20000);
  if (!strcmp(how, "library"))
    ((void (*)(void))dlsym(dlopen("./libfilter.so", RTLD_NOW), "install_filter"))();
#ifdef RAW
  long result = SYS_seccomp;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(FILTER(few_calls))
                   : "rcx", "r11", "memory");
#endif
  work(NULL);
  const int failed = write(STDOUT_FILENO, "done\n", 5) != 5;
  if (!strcmp(how, "strict"))
    syscall(SYS_exit, failed);
  return failed;
}

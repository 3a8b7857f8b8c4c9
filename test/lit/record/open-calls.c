/* However a thread ends, its open calls have lasted until then.
 * RUN: %fresh && %xray_cc %s -o prog && python3 %S/Inputs/open_calls.py ./prog
 *
 * llvm-xray passes over the marks.
 * RUN: xgraph record ./prog exit && llvm-xray account trace.xray | grep latencies:
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls))
#define UNTRACED __attribute__((xray_never_instrument))

static const char *how;

UNTRACED static int is(const char *ending) {
  return strcmp(how, ending) == 0;
}

UNTRACED static void spin(long milliseconds) {
  for (struct timespec used = {0, 0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds;)
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

TRACED static void prepare(const char *ending) {
  how = ending;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

TRACED static void *works(void *unused) {
  spin(200);
  if (is("_exit") || is("fork"))
    _exit(0);
  if (is("abort"))
    abort();
  if (is("kill"))
    raise(SIGKILL);
  if (is("exec"))
    execlp("sleep", "sleep", "1", NULL);
  if (is("pthread_exit"))
    pthread_exit(unused);
  exit(0);
}

TRACED static void *sleeps(void *unused) {
  for (;;)
    pause();
  return unused;
}

TRACED static void *spins(void *unused) {
  spin(1000000);
  return unused;
}

TRACED int main(int argc, char **argv) {
  prepare(argv[1]);
  pthread_t thread;
  if (argc > 2) {
    clockid_t clock;
    pthread_create(&thread, NULL, sleeps, NULL);
    pthread_create(&thread, NULL, spins, NULL);
    pthread_getcpuclockid(thread, &clock);
    for (struct timespec used = {0, 0}; !used.tv_sec && used.tv_nsec < 200000000; usleep(1000))
      clock_gettime(clock, &used);
  }
  if (is("pthread_exit")) {
    pthread_create(&thread, NULL, works, NULL);
    pthread_join(thread, NULL);
  } else if (!is("fork") || fork() == 0) {
    works(NULL);
  }
  wait(NULL);
  return (int)sleep(1);
}

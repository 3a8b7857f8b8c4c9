// clang-format off
// A process that was not started under record names its holders too, and gets its code back while
// threads wait in the hook. Where a thread may be cancelled there, the hook is left out.
// REQUIRES: root
// RUN: %fresh && %gcc_cc -O2 %s -o prog && %gcc_cc -O2 -fexceptions -DCANCELS %s -o cancels
// RUN: mkfifo input; ./prog < input > ready & pid=$!; exec 3> input; until test -s ready; do sleep 0.01; done; \
// RUN:   for turn in 1 2; do xgraph snapshot $pid --for 400ms && not grep xgraph-arena /proc/$pid/maps && \
// RUN:   xgraph waits snapshot.xray --idle | FileCheck %s || exit 1; done; exec 3>&-; wait $pid
// RUN: rm ready; ./cancels < input > ready & pid=$!; exec 3> input; until test -s ready; do sleep 0.01; done; \
// RUN:   xgraph snapshot $pid --for 50ms && exec 3>&- && wait $pid
// CHECK-DAG: wants_lock pthread_mutex_lock lock holds_lock
// CHECK-DAG: holds_lock usleep {{.*}}attached.c:[[#@LINE+16]]
// CHECK-DAG: wants_word futex {{.*}}word sets_word
// clang-format on
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACED __attribute__((noinline)) static

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int word, cleaned;

TRACED void holds_lock(void) {
  pthread_mutex_lock(&lock);
  usleep(10000);
  pthread_mutex_unlock(&lock);
  usleep(1000);
}

TRACED void sets_word(void) {
  word++;
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
  usleep(1000);
}

TRACED void wants_lock(void) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  usleep(1000);
}

TRACED void wants_word(void) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, word, NULL);
  usleep(4000); /* until the lock is held again */
}

static void *hold(void *unused) {
  for (; !cleaned; sets_word())
    holds_lock();
  return unused;
}

static void *want(void *unused) {
  for (; !cleaned; wants_word())
    wants_lock();
  return unused;
}

static void clean(const int *unused) {
  cleaned = unused != NULL;
}

/* It goes to sleep for good once its code has been patched. */
static void *sleep_long(void *unused) {
  __attribute__((cleanup(clean))) const int guard = 0;
  char line[256];
  for (int is_traced = 0; !is_traced; usleep(2000)) {
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
      is_traced |= __builtin_strstr(line, "xgraph-arena") != NULL;
    fclose(maps);
  }
  sleep(1000);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, hold, NULL);
  pthread_create(&thread, NULL, want, NULL);
  pthread_create(&thread, NULL, sleep_long, NULL);
  puts("ready");
  fflush(stdout);
  getchar();
#ifdef CANCELS
  pthread_cancel(thread);
  pthread_join(thread, NULL);
  return !cleaned;
#endif
}

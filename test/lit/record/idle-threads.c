// XRay's FDR runtime loses the buffers of idle threads while another goes on, and then that is
// said. Our recorder loses none.
// RUN: %fresh && %xray_cc -include xgraph/fdr.h %s -o prog
// RUN: xgraph record --mode fdr ./prog && xgraph trace.xray -f json 2> said | %show count > counts
// RUN: grep -x 'job: 900' counts || { grep 'are lost' said && not xgraph trace.xray --strict; }
// RUN: xgraph record ./prog && xgraph trace.xray -f json | %show count | grep -x 'job: 900'
#include <pthread.h>
#include <unistd.h>

enum { WORKERS = 3, JOBS = 300, CHORES = 12000 };

static pthread_barrier_t jobs_done;

__attribute__((noinline)) static void job(void) {
  __asm__ volatile("");
}

__attribute__((noinline)) static void chore(void) {
  __asm__ volatile("nop");
}

static void *work_then_idle(void *unused) {
  for (int i = 0; i < JOBS; i++)
    job();
  pthread_barrier_wait(&jobs_done);
  pause();
  return unused;
}

int main(void) {
  pthread_barrier_init(&jobs_done, NULL, WORKERS + 1);
  for (int i = 0; i < WORKERS; i++)
    pthread_create(&(pthread_t){0}, NULL, work_then_idle, NULL);
  pthread_barrier_wait(&jobs_done);
  for (int i = 0; i < CHORES; i++)
    chore();
  return 0;
}

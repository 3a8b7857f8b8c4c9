/* More threads than there are slots, each of which makes a call after the recorder has seen it end.
 * RUN: %fresh && %xray_cc %s -o prog && xgraph record ./prog
 * RUN: xgraph trace.xray --strict -f json | %show count | grep -x 'job: 17000'
 *
 * The same while record is stopped, so that threads that have ended hold every slot.
 * RUN: xgraph record ./prog stop
 * RUN: xgraph trace.xray --strict -f json | %show count | grep -x 'job: 17000'
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

static pthread_key_t key;
static atomic_int jobs;

static void linger(void *value) {
  pthread_setspecific(key, value);
}

static void *job(void *unused) {
  pthread_setspecific(key, &key);
  return unused;
}

static void *resume_record_once_jobs_stall(void *unused) {
  for (int seen = -1; seen != jobs; usleep(200000))
    seen = jobs;
  kill(getppid(), SIGCONT);
  return unused;
}

int main(int argc, char **argv) {
  (void)argv;
  pthread_t watcher;
  if (argc > 1)
    kill(getppid(), SIGSTOP);
  pthread_create(&watcher, NULL, resume_record_once_jobs_stall, NULL);
  pthread_key_create(&key, linger);
  for (; jobs < 17000; jobs++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, job, NULL) != 0 || pthread_join(thread, NULL) != 0)
      return 1;
  }
  return pthread_join(watcher, NULL);
}

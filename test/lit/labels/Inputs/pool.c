/* A thread pool in which jobs now and then wait behind a long one. It prints the median and the p99
 * of its jobs' latencies in nanoseconds. Usage: pool JOBS LONG_MILLISECONDS WORKERS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CALLED __attribute__((noinline))

enum { MOST_JOBS = 1 << 16 };

struct job {
  long posted, latency;
  const char *kind;
  int number;
};

static struct job jobs[MOST_JOBS];
static long long_job;
static int posted, taken, all;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

CALLED void submit(struct job *job) {
  job->posted = now();
  pthread_mutex_lock(&lock);
  posted++;
  pthread_cond_signal(&ready);
  pthread_mutex_unlock(&lock);
}

CALLED void run(struct job *job) {
  usleep(200);
  job->latency = now() - job->posted;
}

CALLED void rebuild_index(void) {
  usleep((unsigned)long_job * 1000);
}

CALLED void *work(void *unused) {
  for (;;) {
    pthread_mutex_lock(&lock);
    while (taken == posted && taken < all)
      pthread_cond_wait(&ready, &lock);
    const int next = taken < all ? taken++ : -1;
    pthread_cond_broadcast(&ready);
    pthread_mutex_unlock(&lock);
    if (next < 0)
      return unused;
    run(&jobs[next]);
    if (next % 100 == 50)
      rebuild_index();
  }
}

static int by_latency(const void *left, const void *right) {
  const long a = ((const struct job *)left)->latency, b = ((const struct job *)right)->latency;
  return (a > b) - (a < b);
}

int main(int count, char **arguments) {
  if (count != 4)
    return 2;
  all = (int)strtol(arguments[1], NULL, 10) % MOST_JOBS;
  long_job = strtol(arguments[2], NULL, 10);
  pthread_t workers[8];
  const long threads = strtol(arguments[3], NULL, 10) % 8;
  for (int i = 0; i < threads; i++)
    pthread_create(&workers[i], NULL, work, NULL);
  for (int i = 0; i < all; i++) {
    jobs[i] = (struct job){.kind = i % 4 ? "read" : "write", .number = i};
    submit(&jobs[i]);
    usleep(1000);
  }
  for (int i = 0; i < threads; i++)
    pthread_join(workers[i], NULL);
  qsort(jobs, (size_t)all, sizeof *jobs, by_latency);
  printf("%ld %ld\n", jobs[all / 2].latency, jobs[all * 99 / 100].latency);
}

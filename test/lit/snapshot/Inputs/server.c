/* A server of threads and forked workers that never ends. A line on its input names what the next
 * request of the first thread will do. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static atomic_int order;
static volatile unsigned sink;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((always_inline)) static inline long cpu_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

APART void parse(void) {
  sink++;
}

APART void sleeps(void) {
  usleep(30000);
  sink++;
}

APART void spins(void) {
  for (long until = cpu_microseconds() + 30000; cpu_microseconds() < until;)
    for (int i = 0; i < 10000; i++)
      sink++;
}

APART void takes_lock(void) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  sink++;
}

APART void holds_lock(void) {
  pthread_mutex_lock(&lock);
  usleep(40000);
  pthread_mutex_unlock(&lock);
  sink++;
}

APART void floods(void) {
  for (int i = 0; i < 1000000; i++)
    parse();
}

APART void handle(int wish) {
  for (int i = 0; i < 20; i++)
    parse();
  if (wish == 's')
    sleeps();
  if (wish == 'r')
    spins();
  if (wish == 'f')
    floods();
  if (wish == 'h')
    pause();
  takes_lock();
  sink++;
}

APART void *serve(void *obeys) {
  for (;;) {
    handle(obeys ? atomic_exchange(&order, 0) : 0);
    usleep(200);
  }
}

APART void worker(void) {
  prctl(PR_SET_PDEATHSIG, 9);
  void *volatile none = NULL; /* for a constant, clang 19 makes a copy of the function */
  serve(none);
  sink++;
}

int main(void) {
  if (!fork())
    worker();
  pthread_create(&(pthread_t){0}, NULL, serve, &order);
  pthread_create(&(pthread_t){0}, NULL, serve, NULL);
  printf("%d\n", getpid());
  fflush(stdout);
  for (char line[16]; fgets(line, sizeof line, stdin);)
    if (*line == 'l')
      holds_lock();
    else
      order = (unsigned char)*line;
  return 0;
}

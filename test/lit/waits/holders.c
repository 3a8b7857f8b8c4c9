// clang-format off
// Each wait knows what it was in, on what, and who ended it. The program logs who held each lock.
// ALLOW_RETRIES: 2
// RUN: %fresh && %xray_cc %s -o prog && cc %S/../record/Inputs/refuses.c -o refuses
// RUN: for system in '' './refuses perf'; do for case in locks kinds; do \
// RUN:   $system xgraph record ./prog $case > truth && python3 %S/Inputs/holders.py $case || exit 1; done; done
// RUN: %gcc_cc -O1 -w -static %s -o static && xgraph record ./static kinds
// RUN: xgraph waits trace.xray --idle --all | FileCheck %s
// CHECK-DAG: await_table {{.*}}pthread_rwlock_rdlock table release_table
// CHECK-DAG: await_word futex {{.*}}word release_word
// CHECK-DAG: await_pipe read {{.*}} release_pipe
// clang-format on
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <assert.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <x86intrin.h>

#define TRACED __attribute__((noinline, disable_tail_calls)) static
#define INLINED __attribute__((always_inline)) static inline

enum { THREADS = 16, LOCKS = 3, ROUNDS = 60 };

static pthread_mutex_t locks[LOCKS], mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t tokens;
static int word, ends[2], full[2], counter, is_changed;

static struct {
  const char *function;
  int thread, lock;
  unsigned long long from, to;
} holds[THREADS][ROUNDS];

INLINED void hold(const char *function, long thread, int round, unsigned *seed, int sleeps) {
  const int lock = rand_r(seed) % LOCKS, microseconds = 50 + rand_r(seed) % 300;
  pthread_mutex_lock(&locks[lock]);
  const unsigned long long from = __rdtsc();
  if (sleeps)
    usleep(microseconds);
  while (!sleeps && __rdtsc() - from < 1000ULL * microseconds)
    continue;
  holds[thread][round] = (typeof(**holds)){function, gettid(), lock, from, __rdtsc()};
  pthread_mutex_unlock(&locks[lock]);
}

TRACED void hold_asleep(long thread, int round, unsigned *seed) {
  hold(__func__, thread, round, seed, 1);
}

TRACED void hold_busy(long thread, int round, unsigned *seed) {
  hold(__func__, thread, round, seed, 0);
}

TRACED void *contend(void *number) {
  unsigned seed = (unsigned)(long)number + 1;
  for (int round = 0; round < ROUNDS; round++) {
    (rand_r(&seed) % 2 ? hold_asleep : hold_busy)((long)number, round, &seed);
    usleep(rand_r(&seed) % 1000);
  }
  return NULL;
}

static void log_holders(void) {
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, contend, (void *)i);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS * ROUNDS; i++) {
    const typeof(**holds) *each = &holds[i / ROUNDS][i % ROUNDS];
    printf("%d %llu %llu %d %s\n", each->lock, each->from, each->to, each->thread, each->function);
  }
}

/* The helper ends each wait some time after it has begun. */
#define STEP(name, waits, releases)                                                                \
  TRACED void await_##name(void) {                                                                 \
    step++;                                                                                        \
    waits;                                                                                         \
  }                                                                                                \
  TRACED void release_##name(void) {                                                               \
    for (released++; step < released;)                                                             \
      usleep(100);                                                                                 \
    usleep(30000);                                                                                 \
    releases;                                                                                      \
  }

static _Atomic int step, released, is_ready;
static int held_file;
static char block[100000]; /* more than a pipe holds */

STEP(table, pthread_rwlock_rdlock(&table), pthread_rwlock_unlock(&table))
STEP(changed, pthread_mutex_lock(&mutex);
     while (!is_changed) pthread_cond_wait(&changed, &mutex), pthread_mutex_lock(&mutex);
     is_changed = 1; pthread_mutex_unlock(&mutex); pthread_cond_signal(&changed))
STEP(tokens, sem_wait(&tokens), sem_post(&tokens))
STEP(word, syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL), word = 1;
     syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1))
STEP(pipe, assert(read(ends[0], &(char){0}, 1) == 1), assert(write(ends[1], "", 1) == 1))
STEP(eventfd, eventfd_read(counter, &(eventfd_t){0}), eventfd_write(counter, 1))
STEP(room, assert(write(full[1], block, sizeof block) == sizeof block),
     for (size_t got = 0; got < sizeof block;) got += read(full[0], block, sizeof block))
STEP(poll, assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == 1),
     assert(write(ends[1], "", 1) == 1))
STEP(epoll, struct epoll_event event = {.events = EPOLLIN}; const int events = epoll_create(1);
     epoll_ctl(events, EPOLL_CTL_ADD, counter, &event);
     assert(epoll_wait(events, &event, 1, -1) == 1), eventfd_write(counter, 1))
STEP(file, flock(open("locked", O_RDONLY), LOCK_EX), close(held_file))

TRACED void *help(void *unused) {
  pthread_setname_np(pthread_self(), "helper");
  pthread_rwlock_wrlock(&table);
  flock(held_file = open("locked", O_RDONLY | O_CREAT, 0600), LOCK_EX);
  is_ready = 1;
  release_table(), release_changed(), release_tokens(), release_word();
  release_pipe(), release_eventfd(), release_room(), release_poll(), release_epoll(),
      release_file();
  usleep(30000);
  return unused;
}

/* While it has one thread, the C library reads by other code. */
TRACED void await_child(void) {
  FILE *child = popen("sleep 0.03; echo", "r");
  assert(read(fileno(child), &(char){0}, 1) == 1);
  pclose(child);
}

TRACED void await_helper(pthread_t helper) {
  pthread_join(helper, NULL);
}

int main(int argc, char **argv) {
  pthread_t helper;
  if (strcmp(argv[argc - 1], "locks") == 0) {
    log_holders();
    return 0;
  }
  assert(pipe(ends) == 0 && pipe(full) == 0 && sem_init(&tokens, 0, 0) == 0 &&
         (counter = eventfd(0, 0)) >= 0);
  await_child();
  pthread_create(&helper, NULL, help, NULL);
  while (!is_ready)
    usleep(100);
  await_table(), await_changed(), await_tokens(), await_word();
  await_pipe(), await_eventfd(), await_room(), await_poll(), await_epoll(), await_file(),
      await_helper(helper);
}

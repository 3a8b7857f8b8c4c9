/* A busy server that checks itself: its results, its signals and its waits. It runs until its input
 * ends, and fails at the first thing that is wrong. */
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))

enum { SEEDS = 64, WORKERS = 2, KEYS = 24, WAIT_MILLISECONDS = 15, STACK_BYTES = 1 << 16 };

static uint64_t expected[SEEDS], expected_in_handler[SEEDS];
static atomic_long sent, received;
static pthread_t workers[WORKERS];

static void fail(const char *what) {
  fprintf(stderr, "wrong: %s (errno %d)\n", what, errno);
  _exit(1);
}

APART uint64_t mix(uint64_t x) {
  return (x ^ x >> 29) * 0x9E3779B97F4A7C15;
}

APART uint64_t tiny(uint64_t x) {
  return x + 1;
}

APART double scale(double x, double y) {
  return x * 0.5 + y;
}

APART uint64_t choose(uint64_t x) {
  switch (x % 6) {
  case 0:
    return mix(x + 3);
  case 1:
    return tiny(x) * 7;
  case 2:
    return (uint64_t)scale((double)(x % 1000), 2);
  case 3:
    return x ? choose(x / 7) + 1 : 0;
  case 4:
    return tiny(mix(x));
  default:
    return x;
  }
}

APART uint64_t parse(uint64_t x) {
  for (int i = 0; i < 100; i++)
    x += choose(mix(x));
  return x;
}

static int compare(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) -
         (*(const uint64_t *)a < *(const uint64_t *)b);
}

APART uint64_t handle(uint64_t seed) {
  uint64_t *keys = malloc(KEYS * sizeof *keys);
  char text[32];
  for (int i = 0; i < KEYS; i++)
    keys[i] = seed = parse(seed);
  qsort(keys, KEYS, sizeof *keys, compare);
  snprintf(text, sizeof text, "%llx", (unsigned long long)keys[KEYS / 2]);
  free(keys);
  return strtoull(text, NULL, 16) + strlen(text);
}

/* Some last a while, so that a pause finds them under way. */
static void on_signal(int number) {
  static atomic_uint turn;
  const int before = errno;
  const unsigned seed = turn++ % SEEDS;
  CHECK(parse(seed) == expected_in_handler[seed]);
  if (seed % 4 == 0)
    poll(NULL, 0, 1);
  received += number == SIGRTMIN;
  errno = before;
}

APART static void *serve(void *unused) {
  sigset_t none;
  sigemptyset(&none);
  sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  for (unsigned i = 0;; i++) {
    CHECK(handle(i % SEEDS) == expected[i % SEEDS]);
    if (i % 16 == 0)
      usleep(100);
  }
  return unused;
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* No signal reaches these threads, so each wait must last its time and never fail with EINTR. */
static void *await(void *kind) {
  const struct timespec span = {0, WAIT_MILLISECONDS * 1000000L};
  const int events = epoll_create1(0);
  int ends[2];
  sigset_t all, unsent, after;
  sigfillset(&all);
  sigemptyset(&unsent);
  sigaddset(&unsent, SIGUSR2);
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  setsockopt(*ends, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, span.tv_nsec / 1000},
             sizeof(struct timeval));
  for (long turn = (long)kind;; turn++) {
    const double start = milliseconds();
    if (turn % 5 == 0)
      CHECK(epoll_wait(events, &(struct epoll_event){0}, 1, WAIT_MILLISECONDS) == 0);
    else if (turn % 5 == 1)
      CHECK(nanosleep(&span, NULL) == 0);
    else if (turn % 5 == 2)
      CHECK(sigtimedwait(&unsent, NULL, &span) < 0 && errno == EAGAIN);
    else if (turn % 5 == 3)
      CHECK(recv(*ends, &(char){0}, 1, 0) < 0 && errno == EAGAIN);
    else
      CHECK(ppoll(NULL, 0, &span, &all) == 0);
    CHECK(turn % 5 == 3 || milliseconds() - start >= WAIT_MILLISECONDS); /* a socket counts ticks */
    pthread_sigmask(SIG_BLOCK, NULL, &after);
    CHECK(sigismember(&after, SIGALRM) && !sigismember(&after, SIGWINCH));
  }
  return NULL;
}

static void *handle_one(void *seed) {
  CHECK(handle((uint64_t)seed) == expected[(uint64_t)seed]);
  return NULL;
}

/* Threads and processes come and go, and each real-time signal must arrive. */
static void *churn(void *unused) {
  for (long i = 0;; i++) {
    pthread_t thread;
    int status = 0;
    CHECK(pthread_create(&thread, NULL, handle_one, (void *)(i % SEEDS)) == 0 &&
          pthread_join(thread, NULL) == 0);
    const pid_t child = i % 8 ? -1 : fork();
    for (int turn = 0; !child && turn < 10; turn++)
      CHECK(handle(turn) == expected[turn] && usleep(1000) == 0);
    if (!child)
      _exit(0);
    CHECK(child < 0 || (waitpid(child, &status, 0) == child && !status));
    sent += pthread_kill(workers[i % WORKERS], SIGRTMIN) == 0;
    for (const double start = milliseconds(); received < sent; usleep(1000))
      CHECK(milliseconds() - start < 60000);
    CHECK(received == sent);
  }
  return unused;
}

int main(void) {
  for (unsigned i = 0; i < SEEDS; i++) {
    expected[i] = handle(i);
    expected_in_handler[i] = parse(i);
  }
  sigset_t used;
  sigemptyset(&used);
  sigaddset(&used, SIGALRM);
  sigaddset(&used, SIGUSR2);
  sigaddset(&used, SIGRTMIN);
  sigprocmask(SIG_SETMASK, &used, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
  sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  for (int i = 0; i < WORKERS; i++)
    pthread_create(&workers[i], NULL, serve, NULL);
  for (long kind = 0; kind < 3; kind++)
    pthread_create(&(pthread_t){0}, NULL, await, (void *)kind);
  pthread_create(&(pthread_t){0}, NULL, churn, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  puts("ready");
  fflush(stdout);
  const int events = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event);
  CHECK(epoll_wait(events, &event, 1, -1) == 1);
  puts("right");
  fflush(stdout);
  _exit(0);
}

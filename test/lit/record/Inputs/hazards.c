/* Usage: hazards SCENE. Each does something that a recorder could get wrong, and checks its own
 * results. */
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <complex.h>
#include <errno.h>
#include <immintrin.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(9)))

enum { CALLS = 3000, PAST_A_GAP = 60 };

static volatile long sink;

APART void leaf(void) {
  sink++;
}

APART void calls(long count) {
  for (long i = 0; i < count; i++)
    leaf();
  sink++;
}

/* Each sleeps, so that the next event takes the slow path with values in every register. */
APART long integers(long a, long b, long c, long d, long e, long f, long g) {
  usleep(PAST_A_GAP);
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
}

APART double reals(int count, ...) {
  va_list values;
  va_start(values, count);
  double sum = 0;
  for (int i = 1; i <= count; i++)
    sum += i * va_arg(values, double);
  va_end(values);
  usleep(PAST_A_GAP);
  return sum;
}

APART long double complex extended(long double a) {
  usleep(PAST_A_GAP);
  return a + 2 * a * I;
}

APART ldiv_t pair(long a) {
  usleep(PAST_A_GAP);
  errno = EDOM;
  return (ldiv_t){a, -a};
}

APART __attribute__((target("avx"))) __m256d wide(__m256d a, __m256d b) {
  usleep(PAST_A_GAP);
  return a + b;
}

APART __attribute__((target("avx"))) void vectors(double x) {
  usleep(PAST_A_GAP);
  __m256d sum = wide((__m256d){x, 2, 3, x}, (__m256d){1, 1, x, x});
  CHECK(sum[0] == x + 1 && sum[2] == x + 3 && sum[3] == 2 * x);
}

static void registers(void) {
  for (long i = 0; i < 50; i++) {
    usleep(PAST_A_GAP);
    CHECK(integers(i, 1, 2, 3, 4, 5, sink * 0 + 6) == i + 112);
    usleep(PAST_A_GAP);
    CHECK(reals(8, (double)i, 1., 1., 1., 1., 1., 1., 1.) == (double)i + 35);
    CHECK(extended((long double)i) == i + 2.0L * i * I);
    ldiv_t both = pair(i);
    CHECK(both.quot == i && both.rem == -i && errno == EDOM);
    if (__builtin_cpu_supports("avx"))
      vectors((double)i);
  }
}

static volatile sig_atomic_t ticks;
static sigjmp_buf escape;

APART void in_handler(void) {
  ticks++;
}

static void on_tick(int number) {
  (void)number;
  in_handler();
  sink++;
}

static void leave_by_jump(int number) {
  (void)number;
  in_handler();
  siglongjmp(escape, 1);
}

static void tick_into(void (*handler)(int), long microseconds) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void signals(void) {
  long leaves = 0;
  for (tick_into(on_tick, 50); ticks < CALLS; leaves += 100)
    calls(100);
  signal(SIGALRM, SIG_IGN);
  printf("leaf: %ld\nin_handler: %d\n", leaves, ticks);
}

static void jumping_signals(void) {
  static char other_stack[1 << 16];
  sigaltstack(&(stack_t){other_stack, 0, sizeof other_stack}, NULL);
  if (!sigsetjmp(escape, 1))
    tick_into(leave_by_jump, 200);
  while (ticks < 500)
    calls(100);
  signal(SIGALRM, SIG_IGN);
  printf("in_handler: %d\n", ticks);
}

static pthread_barrier_t all_started;
static pthread_key_t key;

static void at_thread_end(void *unused) {
  (void)unused;
  calls(1);
}

static void *brief_thread(void *waits) {
  pthread_setspecific(key, &key);
  calls(2);
  if (waits)
    pthread_barrier_wait(&all_started);
  return NULL;
}

static void threads(unsigned at_once, unsigned rounds) {
  static pthread_t started[10000];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
  pthread_key_create(&key, at_thread_end);
  pthread_barrier_init(&all_started, NULL, at_once);
  for (unsigned round = 0; round < rounds; round++) {
    for (unsigned i = 0; i < at_once; i++)
      CHECK(!pthread_create(&started[i], &small, brief_thread, &key));
    for (unsigned i = 0; i < at_once; i++)
      pthread_join(started[i], NULL);
  }
}

static void *idle_thread(void *unused) {
  calls(CALLS / 3);
  pthread_barrier_wait(&all_started);
  pause();
  return unused;
}

static void idle_threads(void) {
  pthread_barrier_init(&all_started, NULL, 4);
  for (int i = 0; i < 3; i++)
    pthread_create(&(pthread_t){0}, NULL, idle_thread, NULL);
  pthread_barrier_wait(&all_started);
}

APART void in_child(void) {
  calls(CALLS / 3);
  sink++;
}

APART void forks(int raw) {
  calls(CALLS / 3);
  pid_t child = raw ? (pid_t)syscall(SYS_fork) : fork();
  if (!child) {
    in_child();
    _exit(0);
  }
  calls(CALLS / 3);
  waitpid(child, NULL, 0);
  sink++;
}

/* The buffers take 16 MiB at most, however much passes through them. */
static void page_faults(void) {
  struct rusage before, after;
  calls(CALLS);
  getrusage(RUSAGE_THREAD, &before);
  calls(1000L * CALLS);
  getrusage(RUSAGE_THREAD, &after);
  CHECK(after.ru_minflt - before.ru_minflt < 4500);
}

/* Many times what the shared memory holds, while record cannot drain it. */
static void without_recorder(int number) {
  pid_t recorder = getppid();
  calls(1000L * CALLS);
  /* A traced process would wait for record too. */
  if (number == SIGSTOP)
    CHECK(!unsetenv("LD_PRELOAD") &&
          !system("(sleep 0.4; kill -CONT $(cut -d' ' -f4 /proc/$PPID/stat)) &"));
  kill(recorder, number);
  calls(1000L * CALLS);
  puts("ran on");
}

static int is(const char *scene, const char *name) {
  return strcmp(scene, name) == 0;
}

static void end_by(const char *scene) {
  if (is(scene, "drop-root") && !geteuid())
    CHECK(!setgid(65534) && !setuid(65534));
  if (is(scene, "close-all"))
    for (int fd = 3; fd < 1024; fd++)
      close(fd);
  calls(CALLS);
  if (is(scene, "crash"))
    raise(SIGSEGV);
  if (is(scene, "kill"))
    raise(SIGKILL);
  if (is(scene, "_exit"))
    _exit(0);
  if (is(scene, "exec"))
    execlp("true", "true", NULL);
}

int main(int argc, char **argv) {
  const char *scene = argc > 1 ? argv[1] : "";
  if (is(scene, "registers"))
    registers();
  else if (is(scene, "signals"))
    signals();
  else if (is(scene, "jumping-signals"))
    jumping_signals();
  else if (is(scene, "threads"))
    threads(4, 250);
  else if (is(scene, "crowd"))
    threads(10000, 1);
  else if (is(scene, "idle"))
    idle_threads();
  else if (is(scene, "fork") || is(scene, "raw-fork"))
    forks(is(scene, "raw-fork"));
  else if (is(scene, "page-faults"))
    page_faults();
  else if (is(scene, "recorder-dies") || is(scene, "recorder-stalls"))
    without_recorder(is(scene, "recorder-dies") ? SIGKILL : SIGSTOP);
  else
    end_by(scene);
  return 0;
}

// clang-format off
// Where perf events are refused, a timer samples each thread, and the program cannot tell.
// DEFINE: %{samples} = python3 %S/Inputs/samples.py
// RUN: %fresh && %xray_cc %s -o prog && cc %S/../record/Inputs/refuses.c -o refuses
// RUN: for case in waits all-signals fiber set-id cancel own-stack deep-handler threads; do \
// RUN:   ./refuses perf xgraph record ./prog $case 2> said && not grep 'no samples' said && \
// RUN:   %{samples} timer leaf || exit 1; done
//
// The timer misses the time in the kernel, which still goes to the counted function that spent it.
// RUN: ./refuses perf xgraph record ./prog kernel && xgraph trace.xray -f json | %show counted self | \
// RUN:   awk '/^pread:/ { counted = $2; own = $3 } /^read_zeros:/ { rest = $3 } END { print own, rest; exit !(counted > 0 && own > rest) }'
//
// The child of a fork has its own timer, and none outlives exec.
// RUN: ./refuses perf xgraph record ./prog fork && %{samples} timer leaf in_child
//
// A filter may kill for perf events, or forbid what the timer needs.
// RUN: ./refuses deadly-perf xgraph record ./prog waits && %{samples} timer leaf
// RUN: ./refuses perf xgraph record ./prog confined 2>&1 | grep 'no samples.*filter forbids the timer'
//
// A thread in which it would show goes without.
// RUN: ./refuses perf xgraph record ./prog small-stack 2>&1 | grep 'no samples.*signal stacks are too small'
// RUN: %{samples} none leaf
// RUN: ./refuses perf xgraph record ./prog raw-mask 2>&1 | grep "no samples.*blocks or handles the timer's signal"
// clang-format on
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include "../record/Inputs/confine.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls)) static

static char own_stack[64 << 10];
static volatile int handled;

TRACED unsigned leaf(unsigned x) {
  for (int i = 0; i < 20; i++)
    __asm__ volatile("imul %0, %0" : "+r"(x));
  return x;
}

static double processor_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

TRACED void work(double seconds) {
  for (const double end = processor_time() + seconds; processor_time() < end;)
    for (unsigned i = 0; i < 1000; i++)
      leaf(i);
}

static void waits(void) {
  const int poller = epoll_create1(0);
  for (const double end = processor_time() + 0.1; processor_time() < end;) {
    work(1e-4);
    assert(epoll_wait(poller, &(struct epoll_event){0}, 1, 0) == 0);
    assert(ppoll(NULL, 0, &(struct timespec){0, 1000}, NULL) == 0);
    assert(usleep(1) == 0);
  }
}

static void all_signals(void) {
  sigset_t all, pending;
  memset(&all, 0xff, sizeof all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  for (int i = 0; i < 100; i++) {
    work(1e-3);
    sigemptyset(&pending);
    assert(sigpending(&pending) == 0 && sigisemptyset(&pending));
    assert(sigtimedwait(&all, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
    assert(read(signals, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)) < 0);
  }
}

__attribute__((xray_never_instrument)) static void spin(void) {
  for (volatile int i = 0; i < 50000000; i++)
    continue;
}

static void fiber(void) {
  static ucontext_t outer, inner;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack};
  inner.uc_link = &outer;
  makecontext(&inner, spin, 0);
  swapcontext(&outer, &inner);
  for (size_t i = 0; i < sizeof own_stack - 256; i++)
    assert(!own_stack[i]);
  work(0.1);
}

static void *work_for_ever(void *unused) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
  for (unsigned i = 0;; i++)
    leaf(i);
  return unused;
}

/* glibc makes each thread change its own ids, by the signal that the timer uses. */
static void set_id(void) {
  pthread_create(&(pthread_t){0}, NULL, work_for_ever, NULL);
  for (int i = 0; i < 50; i++) {
    work(1e-3);
    assert(setgid(getgid()) == 0);
  }
}

static void cancel(void) {
  for (int i = 0; i < 20; i++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, work_for_ever, NULL);
    work(3e-3);
    assert(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED);
  }
}

static void on_signal(int number) {
  handled = (size_t)((char *)&number - own_stack) < sizeof own_stack;
}

static void use_own_stack(size_t size) {
  stack_t found;
  assert(sigaltstack(NULL, &found) == 0 && found.ss_flags == SS_DISABLE);
  work(0.01);
  assert(sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = size}, &found) == 0 &&
         found.ss_flags == SS_DISABLE);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  work(0.1);
  assert(raise(SIGUSR1) == 0 && handled);
  assert(sigaltstack(NULL, &found) == 0 && found.ss_sp == own_stack && found.ss_size == size);
}

static void use_much_stack(int number) {
  volatile char room[2 << 20];
  for (size_t left = sizeof room; left; left -= 512)
    room[left - 1] = (char)number;
  handled = (unsigned char)room[511];
}

/* It has no alternate stack, so it expects to run on the usual one. */
static void deep_handler(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK},
            NULL);
  work(0.1);
  assert(raise(SIGUSR1) == 0 && handled);
}

TRACED void read_zeros(void) {
  const int zeros = open("/dev/zero", O_RDONLY);
  for (int i = 0; i < 1200000; i++)
    assert(pread(zeros, own_stack, 512, 0) == 512);
}

static void *work_briefly(void *unused) {
  work(3e-4);
  return unused;
}

static int count_lines(const char *path) {
  FILE *file = fopen(path, "r");
  int count = 0;
  for (int next; file && (next = getc(file)) != EOF;)
    count += next == '\n';
  return count;
}

/* Each timer has four lines, and each stack two. */
static void threads(void) {
  for (int i = 0; i < 400; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, work_briefly, NULL);
    pthread_join(thread, NULL);
  }
  assert(count_lines("/proc/self/timers") < 4 * 200 && count_lines("/proc/self/maps") < 700);
}

TRACED void in_child(void) {
  work(0.1);
}

static void fork_and_exec(void) {
  int status;
  if (fork() == 0) {
    in_child();
    execlp("sh", "sh", "-c", "i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done", NULL);
  }
  assert(wait(&status) > 0 && status == 0);
}

static void confined(void) {
  static struct sock_filter rules[] = {LOAD_NUMBER,
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 0, 1),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  assert(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(rules)) == 0);
  work(0.05);
}

static void raw_mask(void) {
  unsigned long all = -1, pending = 0;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
  work(0.05);
  assert(syscall(SYS_rt_sigpending, &pending, sizeof pending) == 0 && !pending);
}

static void roomy_stack(void) {
  use_own_stack(sizeof own_stack);
}

static void small_stack(void) {
  use_own_stack(16 << 10);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } cases[] = {{"waits", waits},
               {"all-signals", all_signals},
               {"fiber", fiber},
               {"set-id", set_id},
               {"cancel", cancel},
               {"own-stack", roomy_stack},
               {"deep-handler", deep_handler},
               {"kernel", read_zeros},
               {"small-stack", small_stack},
               {"threads", threads},
               {"fork", fork_and_exec},
               {"confined", confined},
               {"raw-mask", raw_mask}};
  work(0.04);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (strcmp(argv[argc - 1], cases[i].name) == 0)
      cases[i].run();
}

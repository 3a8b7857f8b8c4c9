/* Usage: fibers FIBERS ALIVE THREADS NAP_MICROSECONDS [SPACING]
 * Runs that many fibers, so many at a time, on a pool of threads that share one queue. Each makes
 * two requests, and one request in 50 naps 20 times as long. -DBY_HAND switches without ucontext.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

enum { STACK_BYTES = 32 << 10, MOST_THREADS = 8 };

void start(void);

#ifdef BY_HAND
typedef void *context;
void switch_stacks(context *from, context *to);
void first_call(void);
__asm__(".text\n"
        "switch_stacks: .irp r,rbp,rbx,r12,r13,r14,r15\n push %\\r\n .endr\n"
        "  mov %rsp, (%rdi)\n mov (%rsi), %rsp\n"
        "  .irp r,r15,r14,r13,r12,rbx,rbp\n pop %\\r\n .endr\n ret\n"
        "first_call: call *%rbx\n ud2\n");

INLINE void make(context *made, char *stack) {
  void **top = (void **)(stack + STACK_BYTES) - 7;
  top[4] = (void *)start;
  top[6] = (void *)first_call;
  *made = top;
}
#else
typedef ucontext_t context;
#define switch_stacks swapcontext

static void make(context *made, char *stack) {
  getcontext(made);
  made->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  makecontext(made, start, 0);
}
#endif

typedef struct fiber {
  context own, *scheduler;
  char *stack;
  long number;
  double wakes;
  bool done;
  struct fiber *next;
} fiber;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static fiber *first, **last = &first;
static _Thread_local fiber *starting;
static long fibers, nap_microseconds;
static atomic_long started, ended;
static double *latencies;
static volatile long sink;

INLINE double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

APART void yield(fiber *self) {
  switch_stacks(&self->own, self->scheduler);
}

APART void parse(void) {
  sink++;
}

APART void fetch(fiber *self, long request) {
  self->wakes = nap_microseconds ? now() + (double)nap_microseconds * (request % 50 ? 1 : 20) : 0;
  yield(self);
  sink++;
}

APART void render(void) {
  volatile char page[20 << 10];
  page[0] = 1;
  parse();
  sink += page[0];
}

APART void request(fiber *self, long number) {
  const double began = now();
  parse();
  fetch(self, number);
  render();
  latencies[number] = now() - began;
}

APART void start(void) {
  fiber *self = starting;
  request(self, 2 * self->number);
  request(self, 2 * self->number + 1);
  self->done = true;
  yield(self);
  abort();
}

/* Puts one in the queue, if there is one, and takes the first. */
INLINE fiber *exchange(fiber *given, bool takes) {
  pthread_mutex_lock(&lock);
  if (given) {
    given->next = NULL;
    *last = given;
    last = &given->next;
  }
  fiber *taken = takes ? first : NULL;
  if (taken && !(first = taken->next))
    last = &first;
  pthread_mutex_unlock(&lock);
  return taken;
}

INLINE fiber *renew(fiber *each) {
  *each = (fiber){.stack = each->stack, .number = started++};
  make(&each->own, each->stack);
  return each->number < fibers ? each : NULL;
}

APART void *schedule(void *unused) {
  context own;
  for (fiber *each = NULL; ended < fibers;) {
    if (!(each = exchange(each, true)) || (each->wakes > 0 && each->wakes > now()))
      continue;
    each->scheduler = &own;
    starting = each;
    switch_stacks(&own, &each->own);
    ended += each->done;
    each = each->done ? renew(each) : each;
  }
  return unused;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **words) {
  if (count < 5)
    return 2;
  fibers = strtol(words[1], NULL, 0);
  nap_microseconds = strtol(words[4], NULL, 0);
  const long alive = strtol(words[2], NULL, 0), threads = strtol(words[3], NULL, 0);
  const long spacing = count > 5 ? strtol(words[5], NULL, 0) : STACK_BYTES;
  static fiber *all;
  all = calloc(alive, sizeof *all);
  latencies = calloc(2 * fibers, sizeof *latencies);
  char *stacks = mmap(NULL, alive * spacing, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (long i = 0; i < alive; i++) {
    all[i].stack = stacks + i * spacing;
    if (mprotect(all[i].stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0)
      return 1;
    exchange(renew(&all[i]), false);
  }
  pthread_t others[MOST_THREADS];
  for (long i = 1; i < threads; i++)
    pthread_create(&others[i], NULL, schedule, NULL);
  schedule(NULL);
  for (long i = 1; i < threads; i++)
    pthread_join(others[i], NULL);
  if (nap_microseconds)
    qsort(latencies, 2 * fibers, sizeof *latencies, compare);
  printf("request: p50 %.0f us p99 %.0f us\n", latencies[fibers], latencies[2 * fibers * 99 / 100]);
  return 0;
}

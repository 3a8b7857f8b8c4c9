// clang-format off
// Fibers that end without a return, on stacks that overlap those of earlier ones; a fork in a fiber;
// and a function whose name only looks like a coroutine's.
// RUN: %fresh && %gcc_cc -O0 %s -o prog
// RUN: xgraph record ./prog && %S/Inputs/calls trace.xray leaf=work:1000,schedule:500 pool.destroy=main:1
// RUN: xgraph record ./prog fork && xgraph trace.xray -f folded | grep leaf | cut -d' ' -f1 | sort > stacks
// RUN: printf '%%s\n' 'fiber;work;leaf' 'main;schedule;leaf' | cmp - stacks
// clang-format on
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 64 << 10 };

static ucontext_t scheduler, running;
static volatile int sink, forks;

static void leaf(void) {
  for (int i = 0; i < 2000; i++)
    sink++;
}

static void work(void) {
  volatile char large_frame[3000];
  large_frame[0] = (char)(forks && fork());
  leaf();
  swapcontext(&running, &scheduler);
  leaf();
  if (large_frame[0])
    wait(NULL);
}

static void end(void) {
  setcontext(&scheduler);
}

static void fiber(void) {
  work();
  end();
}

static void schedule(char *stack) {
  getcontext(&running);
  running.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  makecontext(&running, fiber, 0);
  swapcontext(&scheduler, &running);
  leaf();
  swapcontext(&scheduler, &running);
}

int no_coroutine(long number) __asm__("pool.destroy");
int no_coroutine(long number) {
  return number > 2;
}

int main(int count, char **words) {
  (void)words;
  forks = count > 1;
  char *memory = malloc(STACK_BYTES + 500 * 208);
  for (size_t i = 0; i < (forks ? 1 : 500); i++)
    schedule(memory + 208 * i);
  free(memory);
  return no_coroutine(count);
}

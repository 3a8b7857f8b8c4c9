/* Gives the timer's signal a stack to run on, since a thread's own may have no room for it.
 *
 * Ours is taken away before the program calls sigaltstack. The program's own serves if it has 32
 * KiB, or 8 KiB where it has only handlers for crashes. */
#include "runtime/trace/thread.h"

#include <signal.h>
#include <sys/mman.h>

enum {
  OUR_STACK_BYTES = 256 << 10,
  /* The program's handlers run on ours too if they ask for one, and then need what a thread has. */
  SHARED_STACK_BYTES = 8 << 20,
  ROOMY_STACK_BYTES = 32 << 10,
  SMALLEST_STACK_BYTES = 8 << 10,
  NEARBY_BYTES = 1 << 20,
  FAULT_SIGNALS = 1 << SIGILL | 1 << SIGABRT | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGSEGV,
};

/* By slot. After a fork, its thread may still have the stack of its parent's slot. */
static struct {
  char *start;
  uint32_t process, size;
} stacks[XG_MOST_SAMPLED_THREADS];

/* That ask for an alternate stack. */
static _Atomic bool has_handlers, has_usual_handlers;

static uint32_t size_of_ours(void) {
  return has_handlers ? SHARED_STACK_BYTES : OUR_STACK_BYTES;
}

void xg_before_new_handler(int number, int flags) {
  if (!(flags & SA_ONSTACK))
    return;
  if (number < 0 || number > SIGSEGV || !(FAULT_SIGNALS >> number & 1))
    has_usual_handlers = true;
  if (!atomic_exchange(&has_handlers, true) && xg_shared && xg_may_call(XG_CALLS_TIMER))
    xg_before_signal_stack(NULL);
}

/* A small stack serves if nothing else runs on it but a report of a crash, as in Rust. */
bool xg_is_safe_signal_stack(const xg_thread *thread, const stack_t *stack) {
  if (stack->ss_flags & SS_DISABLE)
    return false;
  if (stack->ss_sp == thread->timer.stack)
    return stack->ss_size >= size_of_ours();
  return !thread->timer.has_local_stack &&
         stack->ss_size >= (has_usual_handlers ? ROOMY_STACK_BYTES : SMALLEST_STACK_BYTES);
}

/* So that `record` does not take it for a fiber's. */
static void announce(xg_thread *thread, const stack_t *stack) {
  thread->signal_stack = (uint64_t)stack->ss_sp;
  thread->signal_stack_end = thread->signal_stack + stack->ss_size;
  thread->hook_chunk = NULL;
}

static char *map_stack(uint32_t size) {
  const long start = XG_SYSTEM_CALL(SYS_mmap, NULL, XG_PAGE_BYTES + size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start < 0)
    return NULL;
  XG_SYSTEM_CALL(SYS_mprotect, start, XG_PAGE_BYTES, PROT_NONE);
  return (char *)start + XG_PAGE_BYTES;
}

xg_unsampled xg_provide_signal_stack(xg_thread *thread) {
  stack_t present = {.ss_flags = SS_DISABLE};
  XG_SYSTEM_CALL(SYS_sigaltstack, NULL, &present);
  if (!(present.ss_flags & SS_DISABLE) && present.ss_sp != thread->timer.stack)
    return xg_is_safe_signal_stack(thread, &present) ? XG_SAMPLED : XG_UNSAMPLED_STACK;
  const uint32_t slot = thread->slot_index;
  present.ss_sp = present.ss_flags & SS_DISABLE ? NULL : present.ss_sp;
  if (!stacks[slot].start || stacks[slot].process != xg_process.number ||
      stacks[slot].size < size_of_ours()) {
    stacks[slot].size = size_of_ours();
    stacks[slot].start = map_stack(stacks[slot].size);
  }
  stacks[slot].process = xg_process.number;
  const stack_t ours = {.ss_sp = stacks[slot].start, .ss_size = stacks[slot].size};
  if (!ours.ss_sp ||
      (ours.ss_sp != present.ss_sp && XG_SYSTEM_CALL(SYS_sigaltstack, &ours, NULL) != 0))
    return XG_UNSAMPLED_ROOM;
  thread->timer.stack = ours.ss_sp;
  announce(thread, &ours);
  return XG_SAMPLED;
}

/* No filter can forbid these calls, as the program is about to make one. */
void xg_before_signal_stack(const void *next) {
  static const stack_t none = {.ss_flags = SS_DISABLE};
  if (!xg_shared)
    return;
  xg_thread *thread = xg_own_thread();
  xg_pause_timer();
  /* One in a function's frame is often left in place when the function returns. */
  const stack_t *wanted = next;
  if (wanted)
    thread->timer.has_local_stack =
        (uint64_t)wanted->ss_sp - (uint64_t)__builtin_frame_address(0) < NEARBY_BYTES;
  if (wanted && !(wanted->ss_flags & SS_DISABLE))
    announce(thread, wanted);
  stack_t present = none;
  if (thread->timer.stack)
    xg_system_call(SYS_sigaltstack, 0, (long)&present, 0, 0, 0, 0);
  if (thread->timer.stack && present.ss_sp == thread->timer.stack)
    xg_system_call(SYS_sigaltstack, (long)&none, 0, 0, 0, 0, 0);
}

/* Keeps signal handlers, and children that share a thread's storage, away from its state while that
 * changes. */
#include "runtime/trace/thread.h"

#include <signal.h>

/* The kernel puts a signal's frame further than this beneath the code that it interrupts. */
enum { LEAST_SIGNAL_FRAME = 512, LARGEST_STACK = 64 << 20 };

/* A handler that jumps away leaves `busy` set. Code above that frame cannot be inside it. */
static bool is_interrupted(const xg_thread *thread, uint64_t stack_pointer) {
  return thread->busy && stack_pointer - (thread->busy - LEAST_SIGNAL_FRAME) > LARGEST_STACK;
}

/* Where the kernel does not wipe the page, a thread that has forked asks who it is. */
static void notice_fork(const xg_thread *thread, bool may_call) {
  if (!xg_forks_are_wiped && thread->fork &&
      (!may_call || XG_SYSTEM_CALL(SYS_getpid) != xg_process.pid)) {
    xg_process.number = 0;
    xg_process.growing = false;
  }
}

static bool is_owner(const xg_thread *thread, bool may_call) {
  return !thread->owner_tid || !xg_has_begun(thread) ||
         (may_call && XG_SYSTEM_CALL(SYS_gettid) == thread->owner_tid);
}

static void set_signal_mask(uint64_t mask, uint64_t *old) {
  XG_SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, old, sizeof mask);
}

static bool refuse(xg_missed why, bool may_call) {
  xg_count_missed(why);
  if (may_call)
    xg_end_system_calls();
  return false;
}

bool xg_enter(xg_thread *thread) {
  if (xg_shared->closed || thread->untraced || thread->in_trial)
    return false;
  if (!xg_process.number)
    xg_reset_system_calls();
  const uint64_t stack_pointer = (uint64_t)__builtin_frame_address(0);
  const bool may_call = xg_begin_system_calls();
  if (!is_owner(thread, may_call))
    return refuse(XG_MISSED_CLONE_EVENTS, may_call);
  if (is_interrupted(thread, stack_pointer))
    return refuse(XG_MISSED_HANDLER_EVENTS, may_call);
  if (may_call)
    set_signal_mask(UINT64_MAX, &thread->signal_mask);
  thread->busy = stack_pointer;
  atomic_signal_fence(memory_order_seq_cst);
  thread->hook_chunk = NULL;
  thread->may_call = may_call;
  atomic_signal_fence(memory_order_seq_cst);
  notice_fork(thread, may_call);
  return true;
}

void xg_stop_calling(xg_thread *thread) {
  if (!thread->may_call)
    return;
  thread->may_call = false;
  set_signal_mask(thread->signal_mask, NULL);
  xg_end_system_calls();
}

void xg_leave(xg_thread *thread) {
  const bool hooks_store = xg_has_begun(thread) && !thread->untraced && !thread->owner_tid &&
                           !thread->lacks_rseq && !thread->fork &&
                           thread->generation == xg_shared->generation;
  thread->hook_chunk = hooks_store ? thread->chunk : NULL;
  thread->counting.usual_mask = hooks_store && thread->buckets ? XG_BUCKET_MASK : 0;
  thread->counting.mask &= thread->counting.usual_mask;
  atomic_signal_fence(memory_order_seq_cst);
  thread->busy = 0;
  xg_stop_calling(thread);
}

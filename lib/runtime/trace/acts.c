/* What the runtime does just before the program forks, confines itself or ends. */
#include "runtime/trace/thread.h"

#include <linux/sched.h>

/* NULL unless the thread can be traced. Then the caller must call xg_leave. */
static xg_thread *enter(void) {
  if (!xg_shared || xg_lacks_clock)
    return NULL;
  xg_thread *thread = xg_own_thread();
  return xg_enter(thread) ? thread : NULL;
}

static void mark_if_begun(xg_thread *thread, xg_mark mark, uint32_t value) {
  if (xg_has_begun(thread) && xg_mark_slow_path(thread, xg_now()))
    xg_add_mark(thread, mark, value, xg_now());
}

/* A child that forks again before its first event passes its own parent's frames on. */
void xg_before_fork(void) {
  xg_thread *thread = enter();
  if (!thread)
    return;
  if (xg_has_begun(thread) || !thread->fork) {
    const uint32_t number = ++xg_shared->forks;
    mark_if_begun(thread, XG_MARK_FORKING, number);
    thread->fork = xg_has_begun(thread) || !xg_forks_are_wiped ? number : 0;
    thread->enters_fork = true;
  }
  xg_leave(thread);
}

/* The child runs beside us, with our thread-local storage. Only a system call can tell the two
 * apart, so from now on each event takes the slow path. */
static void before_shared_clone(void) {
  xg_thread *thread = enter();
  if (!thread)
    return;
  if (xg_has_begun(thread) || xg_mark_slow_path(thread, xg_now()))
    thread->owner_tid = thread->may_call ? (uint32_t)XG_SYSTEM_CALL(SYS_gettid) : UINT32_MAX;
  xg_leave(thread);
}

void xg_before_clone(uint64_t flags) {
  if (!(flags & CLONE_VM))
    xg_before_fork();
  else if (!(flags & (CLONE_SETTLS | CLONE_VFORK)))
    before_shared_clone();
}

/* The thread takes its slot while it may still ask for its id. */
void xg_before_seccomp(xg_purposes forbidden) {
  if (forbidden & XG_CALLS_FOR_SAMPLES)
    xg_end_timers(XG_UNSAMPLED_FILTER);
  xg_thread *thread = xg_may_call(XG_CALLS_BASIC) ? enter() : NULL;
  if (!thread)
    return;
  xg_count_forbidden(forbidden);
  if (forbidden & XG_CALLS_GROWTH)
    xg_map_spare_segments(thread);
  if (xg_mark_slow_path(thread, xg_now()))
    xg_add_mark(thread, XG_MARK_RESUMED, 0, xg_now());
  xg_leave(thread);
}

/* The next rdtsc would be fatal, here and in the threads and processes that this one starts. */
void xg_before_losing_clock(void) {
  if (!xg_shared)
    return;
  xg_count_missed(XG_MISSED_CLOCK);
  xg_lacks_clock = true;
  xg_own_thread()->hook_chunk = NULL;
}

void xg_before_waiting_for_record(void) {
  xg_thread *thread = enter();
  if (!thread)
    return;
  if (xg_has_begun(thread))
    xg_mark_slow_path(thread, xg_now());
  xg_leave(thread);
}

void xg_after_waiting_for_record(void) {
  xg_thread *thread = enter();
  if (!thread)
    return;
  if (xg_has_begun(thread) && xg_add_baseline(thread))
    xg_add_mark(thread, XG_MARK_RESUMED, 0, xg_now());
  xg_leave(thread);
}

void xg_before_thread_exit(void) {
  xg_thread *thread = enter();
  if (!thread)
    return;
  mark_if_begun(thread, XG_MARK_ENDING, 0);
  xg_leave(thread);
}

/* The kernel's number for a thread's processor clock, as pthread_getcpuclockid makes it. */
static int cpu_clock_of(uint32_t tid) {
  enum { ID_SHIFT = 3, SCHEDULER_CLOCK_OF_THREAD = 6 };
  return (int)(~tid << ID_SHIFT | SCHEDULER_CLOCK_OF_THREAD);
}

/* The other threads will be killed without a word, so their clocks are read for them. */
void xg_before_exit(void) {
  xg_thread *thread = enter();
  if (!thread)
    return;
  mark_if_begun(thread, XG_MARK_ENDING, 0);
  xg_slot *slot;
  for (uint32_t i = 0; xg_process.number && (slot = xg_slot_at(i)); i++) {
    if (slot->process != xg_process.number)
      continue;
    const bool reads = xg_can(thread, XG_CALLS_WAITS) && slot != thread->slot && slot->tid;
    slot->exit_cpu_nanoseconds = reads ? xg_read_clock(cpu_clock_of(slot->tid)) : 0;
    /* A thread without a clock has ended already. */
    slot->exit_time = reads && !slot->exit_cpu_nanoseconds ? 0 : xg_now();
  }
  xg_leave(thread);
}

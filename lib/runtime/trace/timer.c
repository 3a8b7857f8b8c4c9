/* Samples a thread by a timer, where the kernel gives no perf events.
 *
 * The timer counts user time, so it expires only at a tick that interrupts the program's own code,
 * and never in a system call. Its signal is one that glibc keeps for itself: a program cannot block
 * it, handle it or wait for it, and glibc's handler ignores what glibc has not sent.
 *
 * Our handler passes glibc's own signals on, and takes the handler back after the first
 * pthread_create. All timers are deleted before a seccomp filter that forbids rt_sigreturn. */
#include "runtime/trace/thread.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>

enum {
  OWN_USER_TIME = -3,            /* the kernel's number for that clock */
  INTERVAL_NANOSECONDS = 250000, /* less than a tick, whose length the overruns then tell */
  HAS_RESTORER = 0x04000000,
  /* In usual long gaps. */
  GAPS_BETWEEN_CHECKS = 500,
  GAPS_AFTER_PAUSE = 10,
};

/* The kernel's own form. */
typedef struct {
  union {
    void (*handler)(int number, siginfo_t *info, void *context);
    void (*plain_handler)(int number);
  };
  uint64_t flags;
  void (*restorer)(void);
  uint64_t mask;
} action;

/* By slot. A thread cannot clean up as it ends, so the next one in its slot does. */
static struct {
  _Atomic uint32_t process; /* a fork inherits no timer */
  _Atomic int32_t id;       /* plus 1, or 0 */
} timers[XG_MOST_SAMPLED_THREADS];

static action displaced;
static _Atomic xg_unsampled ended; /* why the process has no timers any more, or 0 */

static void delete_timer(uint32_t slot) {
  if (slot >= XG_MOST_SAMPLED_THREADS || !timers[slot].id)
    return;
  const int32_t id = atomic_exchange(&timers[slot].id, 0);
  if (id && timers[slot].process == xg_process.number)
    XG_SYSTEM_CALL(SYS_timer_delete, id - 1);
}

static bool has_timer(uint32_t slot) {
  return timers[slot].id && timers[slot].process == xg_process.number;
}

void xg_pause_timer(void) {
  xg_thread *thread = xg_own_thread();
  if (!xg_shared || !xg_has_begun(thread) || !xg_begin_system_calls())
    return;
  /* The child of vfork has its parent's storage. */
  if (thread->timer.runs && XG_SYSTEM_CALL(SYS_getpid) == xg_process.pid)
    delete_timer(thread->slot_index);
  xg_end_system_calls();
  thread->timer.next_check = xg_lacks_clock ? 0 : xg_now() + GAPS_AFTER_PAUSE * xg_shared->long_gap;
}

void xg_end_timers(xg_unsampled why) {
  if (atomic_exchange(&ended, why) || !xg_shared || !xg_begin_system_calls())
    return;
  if (XG_SYSTEM_CALL(SYS_getpid) != xg_process.pid && xg_process.number)
    ended = XG_SAMPLED; /* this is the child of vfork */
  for (uint32_t slot = 0; ended && slot < XG_MOST_SAMPLED_THREADS && xg_slot_at(slot); slot++)
    delete_timer(slot);
  xg_end_system_calls();
}

static void pass_on(int number, siginfo_t *info, void *context) {
  if (displaced.plain_handler == SIG_DFL) {
    XG_SYSTEM_CALL(SYS_rt_sigaction, number, &displaced, NULL, sizeof displaced.mask);
    XG_SYSTEM_CALL(SYS_tgkill, XG_SYSTEM_CALL(SYS_getpid), XG_SYSTEM_CALL(SYS_gettid), number);
  } else if (displaced.plain_handler != SIG_IGN) {
    displaced.handler(number, info, context);
  }
}

static void add_sample(xg_thread *thread, const siginfo_t *info, const ucontext_t *context) {
  static const uint8_t places[XG_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                               REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                               REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  xg_sample_head head;
  head.nanoseconds = ((uint64_t)info->si_overrun + 1) * INTERVAL_NANOSECONDS;
  for (size_t i = 0; i < XG_REGISTERS; i++)
    head.registers[i] = (uint64_t)context->uc_mcontext.gregs[places[i]];
  if (xg_add_payload(thread, &head, sizeof head) &&
      xg_add_memory(thread, head.registers[XG_RSP], XG_SAMPLED_STACK_BYTES))
    xg_add_mark(thread, XG_MARK_SAMPLE, 0, xg_now());
}

static void on_signal(int number, siginfo_t *info, void *context) {
  if (info->si_code != SI_TIMER) {
    pass_on(number, info, context);
    return;
  }
  xg_thread *thread = xg_own_thread();
  if (xg_shared->closed || !xg_shared->wants_timers || xg_lacks_clock ||
      !xg_is_safe_signal_stack(thread, &((const ucontext_t *)context)->uc_stack)) {
    xg_pause_timer();
    return;
  }
  const uint64_t time = xg_now();
  if (!xg_has_begun(thread) || thread->busy || thread->fork || !xg_enter(thread))
    return;
  if (xg_mark_slow_path(thread, time))
    add_sample(thread, info, context);
  xg_leave(thread);
}

/* glibc installs its handler when the first thread is started, which may be after ours. */
static bool hold_signal(void) {
  const action ours = {{on_signal},
                       SA_SIGINFO | SA_ONSTACK | SA_RESTART | HAS_RESTORER,
                       xg_signal_return,
                       UINT64_MAX};
  action found = ours;
  if (XG_SYSTEM_CALL(SYS_rt_sigaction, XG_TIMER_SIGNAL, NULL, &found, sizeof found.mask) != 0)
    return false;
  if (found.handler == on_signal)
    return true;
  displaced = found;
  return XG_SYSTEM_CALL(SYS_rt_sigaction, XG_TIMER_SIGNAL, &ours, NULL, sizeof ours.mask) == 0;
}

static bool create_timer(uint32_t slot) {
  static const struct itimerspec often = {{0, INTERVAL_NANOSECONDS}, {0, INTERVAL_NANOSECONDS}};
  struct sigevent event;
  event.sigev_value.sival_ptr = NULL;
  event.sigev_signo = XG_TIMER_SIGNAL;
  event.sigev_notify = SIGEV_THREAD_ID;
  event._sigev_un._tid = (pid_t)XG_SYSTEM_CALL(SYS_gettid);
  int32_t id = 0;
  if (XG_SYSTEM_CALL(SYS_timer_create, OWN_USER_TIME, &event, &id) != 0)
    return false;
  XG_SYSTEM_CALL(SYS_timer_settime, id, 0, &often, NULL);
  timers[slot].process = xg_process.number;
  timers[slot].id = id + 1;
  return true;
}

static xg_unsampled keep_timer(xg_thread *thread) {
  const uint32_t slot = thread->slot_index;
  if (!xg_has_quiet_signal)
    return XG_UNSAMPLED_LIBRARY;
  if (ended)
    return ended;
  if (!xg_can(thread, XG_CALLS_FOR_SAMPLES))
    return XG_UNSAMPLED_FILTER;
  if (thread->signal_mask >> (XG_TIMER_SIGNAL - 1) & 1)
    return XG_UNSAMPLED_SIGNAL;
  if (slot >= XG_MOST_SAMPLED_THREADS || !hold_signal())
    return XG_UNSAMPLED_ROOM;
  if (thread->timer.runs && has_timer(slot))
    return XG_SAMPLED;
  delete_timer(slot);
  const xg_unsampled why = xg_provide_signal_stack(thread);
  return why ? why : create_timer(slot) ? ended : XG_UNSAMPLED_ROOM;
}

void xg_tend_timer(xg_thread *thread, uint64_t time) {
  xg_timer *timer = &thread->timer;
  if (!xg_shared->wants_timers ||
      (time < timer->next_check && thread->generation == xg_shared->generation) ||
      (thread->may_call && XG_SYSTEM_CALL(SYS_getpid) != xg_process.pid))
    return;
  timer->next_check = time + GAPS_BETWEEN_CHECKS * xg_shared->long_gap;
  const xg_unsampled why = keep_timer(thread);
  if (why && timer->runs && thread->may_call)
    delete_timer(thread->slot_index);
  timer->runs = !why;
  xg_add_mark(thread, XG_MARK_TIMER, why, xg_now());
}

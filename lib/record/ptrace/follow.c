#include "record/ptrace/follow.h"

#include <errno.h>
#include <sys/ptrace.h>

/* No other process is served meanwhile, so an exec that fails must not hold us for long. */
enum { NAP_MICROSECONDS = 20, PATIENCE_MICROSECONDS = 2000000, EVENT_SHIFT = 8 };

xg_error *xg_seize_before_exec(pid_t pid, pid_t tid) {
  if (xg_why_no_injection())
    return xg_fail("%s", xg_why_no_injection());
  return xg_ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACEEXEC | PTRACE_O_TRACEVFORK) == 0
             ? NULL
             : xg_fail_to_seize(pid, errno);
}

/* In exec a thread takes its process's id. Returns that id, or 0 if we have let go. */
static pid_t await_exec(pid_t pid, pid_t tid) {
  const gint64 deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
  for (gulong nap = NAP_MICROSECONDS; g_get_monotonic_time() < deadline; nap += nap / 16) {
    int stop = xg_await_thread(tid, false);
    if (stop == XG_THREAD_ENDED && tid != pid)
      stop = xg_await_thread(tid = pid, false);
    unsigned long child = 0;
    if (stop == XG_THREAD_ENDED || stop >> EVENT_SHIFT == PTRACE_EVENT_EXEC)
      return stop == XG_THREAD_ENDED ? 0 : pid;
    if (stop == XG_THREAD_RUNS) {
      g_usleep(nap);
    } else if (stop >> EVENT_SHIFT == PTRACE_EVENT_VFORK &&
               xg_ptrace(PTRACE_GETEVENTMSG, tid, 0, (uint64_t)&child) == 0) {
      xg_ptrace(PTRACE_DETACH, tid, 0, 0);
      pid = tid = (pid_t)child;
    } else {
      xg_ptrace(PTRACE_CONT, tid, 0, stop >> EVENT_SHIFT ? 0 : (uint64_t)stop);
    }
  }
  xg_release_thread(tid);
  return 0;
}

xg_error *xg_enter_after_exec(pid_t pid, pid_t tid, xg_purposes forbidden, const char *setting,
                              const xg_reception *reception) {
  if (!(pid = await_exec(pid, tid)))
    return NULL;
  /* It is still inside the system call, which has yet to set a register. */
  xg_ptrace(PTRACE_INTERRUPT, pid, 0, 0);
  xg_ptrace(PTRACE_CONT, pid, 0, 0);
  xg_injected *target = g_new0(xg_injected, 1);
  xg_error *error = xg_stop_seized(pid, &target->process);
  if (!error)
    error = xg_injected_open(target, true);
  if (!error)
    error = xg_inject_runtime(target);
  if (!error) {
    target->injection.forbidden = forbidden;
    target->injection.stays = true;
    g_strlcpy(target->injection.setting, setting, sizeof target->injection.setting);
    error = xg_start_runtime(target, reception);
    xg_prepare_threads(target);
  }
  xg_injected_close(target);
  g_free(target);
  return error;
}

#include "runtime/confine.h"

#include "runtime/trace/trace.h"

#include <errno.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>

/* rt_sigprocmask reads the eight bytes of its set before it refuses an unknown way to use them. */
static bool is_readable(const void *start, size_t size) {
  enum { NO_SUCH_WAY = -1, SET_BYTES = 8 };
  for (size_t at = 0; start; at += XG_PAGE_BYTES) {
    const char *probe = (const char *)start + (at < size - SET_BYTES ? at : size - SET_BYTES);
    if (XG_SYSTEM_CALL(SYS_rt_sigprocmask, NO_SUCH_WAY, probe, NULL, SET_BYTES) == -EFAULT)
      return false;
    if (at >= size - SET_BYTES)
      return true;
  }
  return false;
}

/* 0 if the kernel will refuse it. Libraries ask whether seccomp exists by such calls. */
static xg_purposes judge(const struct sock_fprog *filter) {
  if (!xg_begin_system_calls())
    return XG_ALL_CALLS;
  const bool valid = is_readable(filter, sizeof *filter) && filter->len &&
                     filter->len <= BPF_MAXINSNS &&
                     is_readable(filter->filter, filter->len * sizeof *filter->filter);
  xg_end_system_calls();
  return valid ? xg_judge_filter(filter->filter, filter->len) : 0;
}

void xg_confine(xg_purposes forbidden, bool all_threads) {
  if (!forbidden)
    return;
  xg_announce_filter(forbidden);
  xg_before_seccomp(forbidden);
  if (all_threads)
    xg_forbid_calls_to_all(forbidden);
  else
    xg_forbid_calls(forbidden);
}

/* There the kernel also forbids rdtsc. */
static void enter_strict_mode(void) {
  xg_confine(XG_ALL_CALLS, false);
  xg_before_losing_clock();
}

void xg_see_system_call(long number, const uint64_t *arguments) {
  if (number != SYS_prctl && number != SYS_seccomp)
    return;
  const bool is_prctl = number == SYS_prctl;
  const unsigned first = (unsigned)arguments[0], second = (unsigned)arguments[1];
  if (is_prctl ? first == PR_SET_SECCOMP && second == SECCOMP_MODE_STRICT
               : first == SECCOMP_SET_MODE_STRICT && !second)
    enter_strict_mode();
  if (is_prctl ? first == PR_SET_SECCOMP && second == SECCOMP_MODE_FILTER
               : first == SECCOMP_SET_MODE_FILTER)
    xg_confine(judge((const struct sock_fprog *)arguments[2]),
               !is_prctl && (second & SECCOMP_FILTER_FLAG_TSYNC));
  if (is_prctl && first == PR_SET_TSC && second == PR_TSC_SIGSEGV)
    xg_before_losing_clock();
}

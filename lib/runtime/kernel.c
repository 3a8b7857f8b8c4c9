#include "runtime/kernel.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <time.h>

enum { NAP_NANOSECONDS = 1000000, SPINS_IN_A_NAP = 1 << 20, MOST_NAPS = 2000 };

static _Atomic xg_purposes forbidden_to_all, forbidden_to_any;
static _Atomic int callers;

/* A thread of unknown origin may have any filter that had come when it first asks. */
xg_purposes xg_forbidden_calls(void) {
  xg_confinement *own = xg_own_confinement();
  if (!own->known)
    *own = (xg_confinement){true, forbidden_to_any};
  return own->forbidden | forbidden_to_all;
}

xg_purposes xg_calls_forbidden_to_any_thread(void) {
  return forbidden_to_any;
}

long xg_checked_call(long number, long a, long b, long c, long d, long e, long f) {
  const xg_purposes forbidden = xg_forbidden_calls() & ~(xg_purposes)XG_CALLS_BASIC;
  if (forbidden &&
      !(xg_purposes_of(&(xg_planned_call){number, 0, {a, b, c, d, e, f}}) & ~forbidden))
    return -EPERM;
  return xg_system_call(number, a, b, c, d, e, f);
}

bool xg_begin_system_calls(void) {
  if (!xg_may_call(XG_CALLS_BASIC))
    return false;
  callers++;
  if (xg_may_call(XG_CALLS_BASIC))
    return true;
  callers--;
  return false;
}

void xg_end_system_calls(void) {
  callers--;
}

void xg_reset_system_calls(void) {
  callers = 0;
}

void xg_forbid_calls(xg_purposes calls) {
  xg_own_confinement()->forbidden = xg_forbidden_calls() | calls;
  forbidden_to_any |= calls;
}

/* The others get this thread's earlier filters too. */
void xg_forbid_calls_to_all(xg_purposes calls) {
  static const struct timespec nap = {0, NAP_NANOSECONDS};
  const bool sleeps = xg_may_call(XG_CALLS_SLEEP);
  xg_forbid_calls(calls);
  const xg_purposes own = xg_forbidden_calls(), before = atomic_fetch_or(&forbidden_to_all, own);
  for (int i = 0, seen; (own & ~before) && (seen = callers) > 0 && i < MOST_NAPS; i++) {
    if (sleeps)
      xg_system_call(SYS_futex, (long)&callers, FUTEX_WAIT, seen, (long)&nap, 0, 0);
    for (int spins = 0; !sleeps && spins < SPINS_IN_A_NAP && callers > 0; spins++)
      continue;
  }
}

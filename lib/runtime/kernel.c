#include "runtime/kernel.h"

#include <stdatomic.h>
#include <time.h>

enum { NAP_NANOSECONDS = 1000000, MOST_NAPS = 2000 };

/* A new thread inherits a filter from a thread that we cannot tell, so one flag serves all. */
static _Atomic bool confined;
static _Atomic int callers;

bool xg_begin_system_calls(void) {
  if (confined)
    return false;
  callers++;
  if (!confined)
    return true;
  callers--;
  return false;
}

void xg_end_system_calls(void) {
  callers--;
}

/* The filter may be one that applies to all threads at once. */
void xg_forbid_system_calls(void) {
  static const struct timespec nap = {0, NAP_NANOSECONDS};
  if (atomic_exchange(&confined, true))
    return;
  for (int i = 0; callers > 0 && i < MOST_NAPS; i++)
    XG_SYSTEM_CALL(SYS_nanosleep, &nap);
}

bool xg_is_confined(void) {
  return confined;
}

void xg_reset_system_calls(void) {
  callers = 0;
}

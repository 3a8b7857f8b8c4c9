/* There are no hooks for this CPU, so `record` sends it no arena. */
#include "runtime/trace/trace.h"

#include <errno.h>

void xg_list_hooks(const xg_layout *layout, uint64_t hooks[XG_HOOKS]) {
  (void)layout, (void)hooks;
}

long xg_start_tracing(int arena_fd, const xg_layout *layout) {
  (void)arena_fd, (void)layout;
  return -ENOSYS;
}

void xg_before_seccomp(xg_purposes forbidden) {
  (void)forbidden;
}

void xg_before_losing_clock(void) {}

void xg_before_exit(void) {}

void xg_count_missed(xg_missed what) {
  (void)what;
}

void xg_before_waiting_for_record(void) {}

void xg_after_waiting_for_record(void) {}

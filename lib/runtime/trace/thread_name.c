/* Tells of a thread's name. `record` could not ask in time about one that lives briefly. */
#include "runtime/trace/thread.h"

#include <linux/prctl.h>

enum { GAPS_BETWEEN_LOOKS = 2500 }; /* in usual long gaps */

/* Another thread may name this one, most often soon after its start. */
void xg_tend_name(xg_thread *thread, uint64_t time) {
  xg_naming *naming = &thread->naming;
  if (time < naming->next_look || !xg_can(thread, XG_CALLS_NAMES))
    return;
  const uint64_t longest = GAPS_BETWEEN_LOOKS * xg_shared->long_gap;
  naming->pause = naming->pause < longest ? 2 * naming->pause + xg_shared->long_gap : longest;
  naming->next_look = time + naming->pause;
  uint64_t name[2] = {0, 0};
  if (XG_SYSTEM_CALL(SYS_prctl, PR_GET_NAME, name) != 0 ||
      (name[0] == naming->name[0] && name[1] == naming->name[1]))
    return;
  naming->name[0] = name[0];
  naming->name[1] = name[1];
  if (xg_add_payload(thread, name, sizeof name))
    xg_add_mark(thread, XG_MARK_NAME, 0, xg_now());
}

void xg_before_naming(void) {
  if (!xg_shared)
    return;
  xg_thread *thread = xg_own_thread();
  thread->naming.next_look = thread->naming.pause = 0;
  thread->hook_chunk = NULL;
}

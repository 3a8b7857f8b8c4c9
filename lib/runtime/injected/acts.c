/* Without a loader no call of the C library can be seen, so guards show us the system calls. */
#include "runtime/injected/injected.h"

#include "runtime/confine.h"
#include "runtime/preload/preload.h"

/* The verdict is not passed on, so a program that starts under the filter makes no system call. */
void xg_announce_filter(xg_purposes forbidden) {
  (void)forbidden;
  if (xg_injected.stays)
    xg_count_missed(XG_MISSED_PROGRAMS);
}

static const struct rseq *coming_area;

/* The C library registers the first thread's area, in its storage, before it starts another. */
static void before_rseq(const struct rseq *area, uint64_t flags, uint32_t signature) {
  const ptrdiff_t offset = (const char *)area - (const char *)__builtin_thread_pointer();
  if (!xg_shared || !xg_injected.stays || xg_rseq_offset || xg_shared->threads > 1 || flags ||
      !xg_is_usual_rseq_area(offset, signature))
    return;
  xg_own_thread()->hook_chunk = NULL;
  coming_area = area;
}

void xg_adopt_rseq(void) {
  const struct rseq *area = coming_area;
  if (!area)
    return;
  coming_area = NULL;
  if ((int32_t)area->cpu_id >= 0)
    xg_rseq_offset = (const char *)area - (const char *)__builtin_thread_pointer();
}

void xg_see_guarded_call(long number, const uint64_t *arguments) {
  xg_see_system_call(number, arguments);
  if (number == SYS_rseq)
    before_rseq((const struct rseq *)arguments[0], (uint32_t)arguments[2], (uint32_t)arguments[3]);
  if (number == SYS_fork)
    xg_before_fork();
  if (number == SYS_clone)
    xg_before_clone(arguments[0]);
  if (number == SYS_exit)
    xg_before_thread_exit();
  if (number == SYS_exit_group)
    xg_before_exit();
  if (number == SYS_execve && xg_injected.stays && arguments[0])
    xg_notify(XG_NOTICE_EXEC, NULL, (const char *)arguments[0]);
}

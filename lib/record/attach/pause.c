#include "record/attach/attachment.h"

xg_error *xg_begin_pause(xg_attachment *attachment, pid_t pid) {
  attachment->paused_at = g_get_monotonic_time();
  xg_error *error = xg_stop_process(pid, &attachment->target.process);
  return error ? error : xg_injected_open(&attachment->target, false);
}

void xg_end_pause(xg_attachment *attachment) {
  const bool was_stopped = attachment->target.process.threads;
  xg_give_back(&attachment->target.borrowed);
  if (was_stopped)
    attachment->longest_pause =
        MAX(attachment->longest_pause, g_get_monotonic_time() - attachment->paused_at);
  xg_injected_close(&attachment->target);
}

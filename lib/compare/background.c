#include "compare/background.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

xg_error *xg_background_start(xg_background *background, GThreadFunc work, void *context) {
  if ((background->stop = eventfd(0, EFD_CLOEXEC)) < 0)
    return xg_fail_errno("cannot start a thread");
  GError *cause = NULL;
  if ((background->thread = g_thread_try_new("compare", work, context, &cause)))
    return NULL;
  close(background->stop);
  return xg_fail_glib(cause);
}

void xg_background_stop(xg_background *background) {
  if (!background->thread)
    return;
  eventfd_write(background->stop, 1);
  g_thread_join(g_steal_pointer(&background->thread));
  close(background->stop);
}

bool xg_background_wait(const xg_background *background, int fd, short events, int milliseconds) {
  struct pollfd watched[] = {{background->stop, POLLIN, 0}, {fd, events, 0}};
  return TEMP_FAILURE_RETRY(poll(watched, 2, milliseconds)) >= 0 && !watched[0].revents;
}

#include "record/stream/thread_sample.h"

#include "record/clock.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <string.h>

static char *read_task_file(uint32_t pid, uint32_t tid, const char *name) {
  char path[64], *text = NULL;
  g_snprintf(path, sizeof path, "/proc/%u/task/%u/%s", pid, tid, name);
  return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static const char *value_of(const char *status, const char *label) {
  const char *line = status ? strstr(status, label) : NULL;
  return line ? line + strlen(label) : NULL;
}

void xg_sample_thread(uint32_t pid, uint32_t tid, xg_thread_sample *sample) {
  const uint64_t time = xg_ticks();
  char *times = read_task_file(pid, tid, "schedstat"), *status = read_task_file(pid, tid, "status");
  const char *state = value_of(status, "\nState:\t");
  const char *switches = value_of(status, "\nvoluntary_ctxt_switches:\t");
  const uint64_t cpu = times ? g_ascii_strtoull(times, NULL, 10) : 0;
  if (cpu && state && switches && *state != 'Z' && *state != 'X')
    *sample =
        (xg_thread_sample){time, {cpu, g_ascii_strtoull(switches, NULL, 10)}, *state != 'R', 0};
  else if (!sample->seen_gone && tgkill((pid_t)pid, (pid_t)tid, 0) != 0 && errno == ESRCH)
    sample->seen_gone = xg_ticks();
  g_free(status);
  g_free(times);
}

#include "record/tracee/thread_sample.h"

#include "record/clock.h"

#include <glib.h>
#include <string.h>

static char *read_task_file(const xg_process *process, uint32_t tid, const char *name) {
  char path[64];
  g_snprintf(path, sizeof path, "task/%u/%s", tid, name);
  return xg_read_proc(process->pid, path);
}

static const char *value_of(const char *status, const char *label) {
  const char *line = status ? strstr(status, label) : NULL;
  return line ? line + strlen(label) : NULL;
}

void xg_sample_thread(const xg_process *process, uint32_t tid, xg_thread_sample *sample) {
  const uint64_t time = xg_ticks();
  char *times = read_task_file(process, tid, "schedstat"),
       *status = read_task_file(process, tid, "status");
  const char *state = value_of(status, "\nState:\t");
  const char *switches = value_of(status, "\nvoluntary_ctxt_switches:\t");
  const uint64_t cpu = times ? g_ascii_strtoull(times, NULL, 10) : 0;
  if (cpu && state && switches && *state != 'Z' && *state != 'X')
    *sample =
        (xg_thread_sample){time, {cpu, g_ascii_strtoull(switches, NULL, 10)}, *state != 'R', 0};
  else if (!sample->seen_gone && xg_process_lost_thread(process, tid))
    sample->seen_gone = xg_ticks();
  g_free(status);
  g_free(times);
}

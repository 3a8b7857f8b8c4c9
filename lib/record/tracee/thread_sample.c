#include "record/tracee/thread_sample.h"

#include "record/clock.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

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
  const char *forced = value_of(status, "\nnonvoluntary_ctxt_switches:\t");
  const uint64_t cpu = times ? g_ascii_strtoull(times, NULL, 10) : 0;
  if (cpu && state && switches && forced && *state != 'Z' && *state != 'X')
    *sample = (xg_thread_sample){
        time,
        {cpu, g_ascii_strtoull(switches, NULL, 10), g_ascii_strtoull(forced, NULL, 10), 0, 0},
        *state != 'R',
        0};
  else if (!sample->seen_gone && xg_process_lost_thread(process, tid))
    sample->seen_gone = xg_ticks();
  g_free(status);
  g_free(times);
}

bool xg_read_delay(const xg_process *process, uint32_t tid, uint64_t *nanoseconds) {
  char *times = read_task_file(process, tid, "schedstat");
  const char *second = times ? strchr(times, ' ') : NULL;
  *nanoseconds = second ? g_ascii_strtoull(second, NULL, 10) : 0;
  g_free(times);
  return second != NULL;
}

char *xg_read_thread_name(const xg_process *process, uint32_t tid) {
  char *name = read_task_file(process, tid, "comm");
  if (name && g_str_has_suffix(name, "\n"))
    name[strlen(name) - 1] = '\0';
  return name;
}

/* The line begins with the number and the arguments. */
static void read_call(const xg_process *process, const char *line, xg_seen_call *call) {
  char *rest, path[64];
  call->number = g_ascii_strtoll(line, &rest, 10);
  for (size_t i = 0; i < G_N_ELEMENTS(call->arguments); i++)
    call->arguments[i] = g_ascii_strtoull(rest, &rest, 16);
  g_snprintf(path, sizeof path, "/proc/%d/fd/%u", process->pid, (unsigned)call->arguments[0]);
  struct stat file;
  if (xg_subject_of_call(call->number) == XG_ON_FILE && stat(path, &file) == 0 &&
      readlink(path, call->link, sizeof call->link - 1) > 0)
    xg_note_file(call, &file);
}

/* The line ends with the stack pointer and the address, unless it says that the thread runs. */
static xg_sampled_stack *read_stack(const xg_process *process, const char *line) {
  const char *last = strrchr(line, ' '),
             *before = last ? g_strrstr_len(line, last - line, " ") : NULL;
  if (!before)
    return NULL;
  xg_sampled_stack *stack = xg_sampled_stack_create(XG_SAMPLED_STACK_BYTES);
  read_call(process, line, &stack->call);
  uint64_t *registers = stack->head.registers;
  registers[XG_RSP] = g_ascii_strtoull(before, NULL, 16);
  registers[XG_RIP] = g_ascii_strtoull(last, NULL, 16);
  const ssize_t size = pread(process->memory, stack->bytes, stack->size, (off_t)registers[XG_RSP]);
  stack->size = (size_t)MAX(size, 0);
  return stack;
}

/* The stack is good if the thread sleeps in the same call before and after it is read. */
bool xg_poll_sleeper(const xg_process *process, uint32_t tid, xg_observation *seen) {
  char *first = process->memory >= 0 ? read_task_file(process, tid, "syscall") : NULL;
  *seen = (xg_observation){xg_ticks(), XG_SEEN_ASLEEP, first ? read_stack(process, first) : NULL};
  char *second = seen->stack ? read_task_file(process, tid, "syscall") : NULL;
  if (!second || g_strcmp0(first, second) != 0)
    g_clear_pointer(&seen->stack, g_free);
  g_free(second);
  g_free(first);
  return seen->stack != NULL;
}

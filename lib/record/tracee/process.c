#include "record/tracee/process.h"

#include "record/clock.h"
#include "record/tracee/mappings.h"
#include "runtime/messages.h"
#include "support/scratch.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { DESCRIPTORS_FOR_OTHER_WORK = 128, PROBED_DESCRIPTORS = 256 };

static bool is_our_namespace(uint32_t pid_namespace) {
  struct stat ours;
  return stat("/proc/self/ns/pid", &ours) == 0 && (uint32_t)ours.st_ino == pid_namespace;
}

void xg_process_open(xg_process *process, uint32_t pid, uint32_t pid_namespace, uint64_t inode) {
  *process = (xg_process){.memory = -1};
  if ((pid_t)pid <= 0 || !is_our_namespace(pid_namespace))
    return;
  process->pid = (pid_t)pid;
  char path[32];
  g_snprintf(path, sizeof path, "/proc/%d/mem", process->pid);
  if (xg_has_descriptors(DESCRIPTORS_FOR_OTHER_WORK))
    process->memory = open(path, O_RDONLY | O_CLOEXEC);
  /* It may have called exec before we heard of it. */
  GArray *mappings = xg_mappings_of(process->pid);
  if (mappings->len && !xg_mappings_share(mappings, inode))
    process->seen_gone = xg_ticks();
  g_array_unref(mappings);
  xg_process_look(process);
}

void xg_process_close(xg_process *process) {
  xg_close(&process->memory);
}

/* The memory of a process that has ended or called exec reads as empty, and not as unmapped. */
static bool has_ended(const xg_process *process) {
  if (process->memory >= 0)
    return pread(process->memory, &(char){0}, 1, 0) == 0;
  return kill(process->pid, 0) != 0 && errno == ESRCH;
}

void xg_process_look(xg_process *process) {
  if (!process->pid || process->seen_gone)
    return;
  const uint64_t before = xg_ticks();
  if (has_ended(process))
    process->seen_gone = xg_ticks();
  else
    process->seen_alive = before;
}

bool xg_process_lost_thread(const xg_process *process, uint32_t tid) {
  return process->pid && (pid_t)tid > 0 && tgkill(process->pid, (pid_t)tid, 0) != 0 &&
         errno == ESRCH;
}

char *xg_read_proc(pid_t pid, const char *name) {
  char path[64], *text = NULL;
  g_snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

long xg_status_number(pid_t pid, const char *field) {
  char *status = xg_read_proc(pid, "status"), *label = g_strdup_printf("\n%s:", field);
  const char *line = status ? strstr(status, label) : NULL;
  const long number = line ? strtol(line + strlen(label), NULL, 10) : -1;
  g_free(label);
  g_free(status);
  return number;
}

unsigned xg_seccomp_level_of(pid_t pid) {
  char *status = xg_read_proc(pid, "status");
  const unsigned level = status ? xg_seccomp_level(status) : 0;
  g_free(status);
  return level;
}

uint64_t xg_entry_point_of(pid_t pid) {
  char *path = g_strdup_printf("/proc/%d/auxv", pid), *bytes = NULL;
  gsize size = 0;
  uint64_t found = 0;
  g_file_get_contents(path, &bytes, &size, NULL);
  for (const Elf64_auxv_t *each = (const Elf64_auxv_t *)bytes; size >= sizeof *each;
       each++, size -= sizeof *each)
    found = each->a_type == AT_ENTRY ? each->a_un.a_val : found;
  g_free(bytes);
  g_free(path);
  return found;
}

bool xg_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size) {
  return process_vm_readv(pid, &(struct iovec){bytes, size}, 1,
                          &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0) == (ssize_t)size;
}

bool xg_write_memory(pid_t pid, uint64_t address, const void *bytes, size_t size) {
  return process_vm_writev(pid, &(struct iovec){(void *)bytes, size}, 1,
                           &(struct iovec){(void *)(uintptr_t)address, size}, 1,
                           0) == (ssize_t)size;
}

pid_t xg_parent_of(pid_t pid) {
  return (pid_t)xg_status_number(pid, "PPid");
}

static bool is_our_ancestor(pid_t pid) {
  pid_t ours = getpid();
  while (ours > 0 && ours != pid)
    ours = xg_parent_of(ours);
  return ours > 0;
}

bool xg_has_only_our_filters(pid_t tid) {
  const unsigned level = xg_seccomp_level_of(tid);
  if (!level || level != xg_seccomp_level_of(getpid()))
    return !level;
  pid_t ancestor = tid;
  while (ancestor > 1 && !is_our_ancestor(ancestor))
    ancestor = xg_parent_of(ancestor);
  return xg_seccomp_level_of(MAX(ancestor, 1)) == level;
}

char *xg_process_name(pid_t pid) {
  char *name = xg_read_proc(pid, "comm");
  return name ? g_strchomp(name) : g_strdup_printf("process %d", pid);
}

static bool has_in_environment(pid_t pid, const char *text) {
  char *path = g_strdup_printf("/proc/%d/environ", pid), *all = NULL;
  gsize size = 0;
  const bool found =
      g_file_get_contents(path, &all, &size, NULL) && memmem(all, size, text, strlen(text));
  g_free(all);
  g_free(path);
  return found;
}

pid_t xg_find_process_with(const char *text, pid_t first) {
  GDir *folder = g_dir_open("/proc", 0, NULL);
  pid_t found = 0;
  for (const char *name; folder && !found && (name = g_dir_read_name(folder));) {
    const pid_t pid = (pid_t)strtol(name, NULL, 10);
    found = pid > first && has_in_environment(pid, text) ? pid : 0;
  }
  g_clear_pointer(&folder, g_dir_close);
  return found;
}

/* A new descriptor gets the lowest free number, so the highest are the last to go. */
bool xg_has_descriptors(unsigned count) {
  struct rlimit files = {0, 0};
  getrlimit(RLIMIT_NOFILE, &files);
  const rlim_t limit = MIN(files.rlim_cur, INT_MAX), probed = MIN(limit, PROBED_DESCRIPTORS);
  struct pollfd highest[PROBED_DESCRIPTORS];
  for (rlim_t i = 0; i < probed; i++)
    highest[i] = (struct pollfd){.fd = (int)(limit - 1 - i)};
  unsigned closed = 0;
  for (int i = poll(highest, probed, 0) < 0 ? 0 : (int)probed; i-- > 0;)
    closed += highest[i].revents == POLLNVAL;
  return closed >= count;
}

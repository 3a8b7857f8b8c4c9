/* The first pause: checks that the process can be traced, and puts the runtime in. */
#include "record/attach/attachment.h"

#include "record/launch.h"
#include "record/tracee/process.h"
#include "runtime/arena.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/prctl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { LARGEST_RUNTIME = 8 << 20 };

/* An abstract socket stays in the network namespace that it was made in. Only root may enter one.
 */
static xg_error *listen_beside(pid_t pid, xg_listeners *listeners) {
  char path[64];
  g_snprintf(path, sizeof path, "/proc/%d/ns/net", pid);
  int ours = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC),
      theirs = open(path, O_RDONLY | O_CLOEXEC);
  struct stat here = {0}, there = {0};
  const bool entered = fstat(ours, &here) == 0 && fstat(theirs, &there) == 0 &&
                       here.st_ino != there.st_ino && setns(theirs, CLONE_NEWNET) == 0;
  xg_error *error = xg_channel_listen(listeners);
  if (entered)
    setns(ours, CLONE_NEWNET);
  xg_close(&theirs);
  xg_close(&ours);
  return error;
}

/* An error if another recorder has the process. *is_left says that a dead one has left an arena. */
static xg_error *look_for_arena(pid_t pid, bool *is_left) {
  GArray *mappings = xg_mappings_of(pid);
  xg_arena *controls = g_aligned_alloc(1, sizeof *controls, XG_PAGE_BYTES);
  bool is_live = false;
  *is_left = false;
  XG_EACH_MAPPING(each, mappings) {
    if (!xg_mapping_is_named(each, XG_ARENA_FILE) || each->offset ||
        !xg_read_memory(pid, each->start, controls, sizeof *controls))
      continue;
    *is_left = true;
    is_live |= !controls->closed && !(controls->recorder & FUTEX_OWNER_DIED);
  }
  g_aligned_free(controls);
  g_array_unref(mappings);
  return is_live ? xg_fail("process %d is being traced by another snapshot, or by a record in "
                           "another container; wait for that, or ask from there",
                           pid)
                 : NULL;
}

static bool is_in_runtime(const GArray *mappings, uint64_t address) {
  XG_EACH_MAPPING(each, mappings) {
    if (xg_mapping_is_named(each, XG_INJECTED_FILE) && address - each->start < LARGEST_RUNTIME)
      return true;
  }
  return false;
}

static xg_error *check_threads(const xg_stopped *process) {
  GArray *mappings = xg_mappings_of(process->pid);
  const char *problem = NULL;
  XG_EACH_STOPPED(thread, process) {
    const xg_user_registers *registers = &thread->registers;
    uint64_t first_word = 0;
    xg_read_memory(process->pid, registers->fs_base, &first_word, sizeof first_word);
    if (registers->gs_base && !is_in_runtime(mappings, registers->gs_base))
      problem = "uses the register %gs, which the recorder needs";
    if (first_word != registers->fs_base)
      problem = "has threads that no C library has made, as a Go program does";
  }
  g_array_unref(mappings);
  return problem ? xg_fail("process %d %s", process->pid, problem) : NULL;
}

/* The answer goes to a word that the next task sets anyway. */
static xg_error *check_clock(xg_injected *target) {
  const uint64_t answer = xg_injection_address(target, offsetof(xg_injection, task));
  uint32_t mode = PR_TSC_ENABLE;
  if (xg_borrowed_call(&target->borrowed, SYS_prctl,
                       (uint64_t[XG_CALL_ARGUMENTS]){PR_GET_TSC, answer}) == 0)
    xg_read_memory(target->process.pid, answer, &mode, sizeof mode);
  return mode == PR_TSC_SIGSEGV
             ? xg_fail("process %d forbids reading the processor's counter", target->process.pid)
             : NULL;
}

static void keep_notice(void *context, int connection, xg_notice *notice, int maps) {
  (void)connection;
  ((xg_attachment *)context)->notice = *notice;
  xg_close(&maps);
}

static xg_error *put_runtime_in(xg_attachment *attachment) {
  xg_injected *target = &attachment->target;
  xg_purposes forbidden;
  xg_error *error = check_threads(&target->process);
  if (!error)
    error = xg_read_filters(&target->process, &forbidden);
  if (!error)
    error = xg_inject_runtime(target);
  if (!error)
    error = check_clock(target);
  if (error)
    return error;
  char *secret = g_strnfill(XG_SECRET_BYTES, '0'); /* we know the process by its pid */
  char *setting = xg_recorder_setting(secret, attachment->listeners.addresses);
  g_strlcpy(target->injection.setting, setting, sizeof target->injection.setting);
  g_free(setting);
  g_free(secret);
  target->injection.rseq_offset = xg_find_rseq_offset(&target->process);
  target->injection.parked_count = 0;
  return xg_start_runtime(target,
                          &(xg_reception){&attachment->listeners, keep_notice, NULL, attachment});
}

static xg_error *try_to_enter(xg_attachment *attachment, bool *is_used) {
  bool has_arena;
  xg_error *error = look_for_arena(attachment->pid, &has_arena);
  if (error)
    return error;
  error = xg_begin_pause(attachment, attachment->pid);
  const xg_injection *injection = &attachment->target.injection;
  *is_used = !error && injection->in_use;
  if (!error && !*is_used)
    error = has_arena || injection->stays
                ? xg_fail("process %d has the patches of a record that has ended, or of another "
                          "version of xgraph; start it again",
                          attachment->pid)
                : put_runtime_in(attachment);
  xg_end_pause(attachment);
  return error;
}

xg_error *xg_enter_process(xg_attachment *attachment) {
  if (xg_why_no_injection())
    return xg_fail("process %d does not run under xgraph record, and cannot be attached to: %s",
                   attachment->pid, xg_why_no_injection());
  bool is_used = false;
  xg_error *error = listen_beside(attachment->pid, &attachment->listeners);
  if (!error)
    error = try_to_enter(attachment, &is_used);
  if (!error && is_used && !(error = xg_restore_process(attachment, attachment->pid)))
    error = try_to_enter(attachment, &is_used);
  return !error && is_used ? xg_fail("another snapshot is being taken; wait for it to end") : error;
}

/* Starting to trace a process, and the child of a fork. */
#include "runtime/trace/thread.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

xg_process_state xg_process;
xg_arena *xg_shared;
ptrdiff_t xg_thread_offset, xg_rseq_offset;
uint64_t xg_main_stack_top;
uint32_t xg_pid_namespace;
bool xg_forks_are_wiped, xg_lacks_clock, xg_has_quiet_signal;
void (*xg_event_hook)(void), (*xg_trial_entry_hook)(void);
struct rseq_cs xg_rseq_sections[XG_RSEQ_SECTIONS];

/* Without /proc, a process is in its parent's namespace unless it cannot see that parent. */
static void find_pid_namespace(void) {
  struct stat file = {0};
  if (XG_SYSTEM_CALL(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &file) == 0)
    xg_pid_namespace = (uint32_t)file.st_ino;
  else if (XG_SYSTEM_CALL(SYS_getppid) == 0)
    xg_pid_namespace = 0;
}

static void number_process(bool may_call) {
  if (may_call) {
    find_pid_namespace();
    xg_process.pid = (uint32_t)XG_SYSTEM_CALL(SYS_getpid);
  }
  atomic_compare_exchange_strong(&xg_process.number, &(uint32_t){0}, ++xg_shared->processes);
  xg_process.own_mask = UINT64_MAX;
}

void xg_begin_process(const xg_thread *thread) {
  if (!xg_process.number)
    number_process(thread->may_call);
}

typedef void hook(void);

static hook *event_hook(const xg_layout *layout) {
  return layout->is_by_gs ? xg_either_hook : layout->rseq_offset ? xg_rseq_hook : xg_guarded_hook;
}

void xg_list_hooks(const xg_layout *layout, uint64_t hooks[XG_HOOKS]) {
  hooks[XG_HOOK_EVENT] = (uint64_t)event_hook(layout);
  hooks[XG_HOOK_SLOW] = (uint64_t)xg_slow_hook;
  hooks[XG_HOOK_GUARD] = (uint64_t)xg_guard_hook;
  hooks[XG_HOOK_COROUTINE] = (uint64_t)xg_coroutine_hook;
  hooks[XG_HOOK_CREATION] = (uint64_t)xg_creation_hook;
  hooks[XG_HOOK_ENTRY] = (uint64_t)xg_entry_hook;
  hooks[XG_HOOK_TAIL_EXIT] = (uint64_t)xg_tail_exit_hook;
  hooks[XG_HOOK_COUNTED_ENTRY] = (uint64_t)xg_counted_entry_hook;
  hooks[XG_HOOK_FOLLOWED_EXIT] = (uint64_t)xg_followed_exit_hook;
  hooks[XG_HOOK_SYSTEM_CALL] = (uint64_t)xg_system_call_hook;
  hooks[XG_HOOK_CANCELLABLE] = (uint64_t)xg_cancellable_hook;
  hooks[XG_HOOKS_AFTER_SYSTEM_CALL] = (uint64_t)xg_after_system_call;
  hooks[XG_HOOKS_END] = (uint64_t)xg_counting_hooks_end;
  hooks[XG_HOOKS_OWN_MASK] = (uint64_t)&xg_process.own_mask;
  hooks[XG_HOOKS_BY_GS] = layout->is_by_gs;
  hooks[XG_HOOKS_COUNTING] = (uint64_t)layout->thread_offset + offsetof(xg_thread, counting);
}

/* The kernel wants absolute addresses, which no loader has to fill in this way. */
static void describe_rseq_sections(void) {
  for (size_t i = 0; i < sizeof xg_rseq_sections / sizeof *xg_rseq_sections; i++) {
    const int32_t *labels = xg_rseq_labels[i];
    xg_rseq_sections[i].start_ip = (uint64_t)xg_rseq_labels + (uint64_t)labels[0];
    xg_rseq_sections[i].post_commit_offset = (uint64_t)(labels[1] - labels[0]);
    xg_rseq_sections[i].abort_ip = (uint64_t)xg_rseq_labels + (uint64_t)labels[2];
  }
}

long xg_start_tracing(int arena_fd, const xg_layout *layout) {
  xg_thread_offset = layout->thread_offset;
  xg_rseq_offset = layout->rseq_offset;
  xg_main_stack_top = layout->main_stack_top;
  xg_has_quiet_signal = layout->has_quiet_signal;
  xg_event_hook = event_hook(layout);
  describe_rseq_sections();
  xg_forks_are_wiped =
      XG_SYSTEM_CALL(SYS_madvise, &xg_process, sizeof xg_process, MADV_WIPEONFORK) == 0;
  const long failure = xg_map_first_segment(arena_fd);
  if (failure)
    return failure;
  xg_trial_entry_hook = xg_shared->names_callers ? xg_entry_hook : xg_event_hook;
  number_process(true);
  xg_count_forbidden(xg_forbidden_calls());
  return 0;
}

void xg_count_forbidden(xg_purposes calls) {
  if (calls & XG_CALLS_WAITS)
    xg_count_missed(XG_MISSED_WAITS);
  if (calls & XG_CALLS_TO_START)
    xg_count_missed(XG_MISSED_PROGRAMS);
}

void xg_count_missed(xg_missed what) {
  if (xg_shared)
    xg_shared->missed[what]++;
}

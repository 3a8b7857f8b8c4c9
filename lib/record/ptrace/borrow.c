#include "record/ptrace/borrow.h"

#include "record/tracee/mappings.h"
#include "record/tracee/process.h"
#include "runtime/injection.h"
#include "x86/system_calls.h"

#include <errno.h>
#include <linux/rseq.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum { EVENT_SHIFT = 8, SYSTEM_CALL_STOP = SIGTRAP | 0x80, SEARCHED_BYTES = 1 << 20 };

static xg_error *fail_confined(pid_t pid) {
  return xg_fail("process %d has a seccomp filter that could kill it for our system calls; ask as "
                 "root outside any container, which may read it, or start the program with `xgraph "
                 "record --standby`",
                 pid);
}

static bool read_filters_of(pid_t tid, xg_purposes *forbidden) {
  struct sock_filter *rules = g_new0(struct sock_filter, BPF_MAXINSNS);
  uint64_t index = 0;
  for (long count; (count = xg_ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, (uint64_t)rules)) > 0;
       index++)
    *forbidden |= xg_judge_filter(rules, (size_t)count);
  const bool whole = index && errno == ENOENT;
  g_free(rules);
  return whole;
}

xg_error *xg_read_filters(const xg_stopped *process, xg_purposes *forbidden) {
  *forbidden = 0;
  XG_EACH_STOPPED(thread, process) {
    if (xg_status_number(thread->tid, "Seccomp") == 1)
      return xg_fail("process %d is in seccomp's strict mode, which forbids reading the clock",
                     process->pid);
    if (!xg_has_only_our_filters(thread->tid) && !read_filters_of(thread->tid, forbidden))
      return fail_confined(process->pid);
  }
  return NULL;
}

/* The kernel's struct ptrace_rseq_configuration. */
typedef struct {
  uint64_t area;
  uint32_t size, signature, flags, unused;
} rseq_setting;

static rseq_setting rseq_of(pid_t tid) {
  rseq_setting setting = {0};
  xg_ptrace(PTRACE_GET_RSEQ_CONFIGURATION, tid, sizeof setting, (uint64_t)&setting);
  return setting;
}

/* A thread that has just begun has none yet. */
int64_t xg_find_rseq_offset(const xg_stopped *process) {
  int64_t offset = 0;
  XG_EACH_STOPPED(thread, process) {
    const rseq_setting setting = rseq_of(thread->tid);
    const int64_t own = (int64_t)(setting.area - thread->registers.fs_base);
    if (setting.area &&
        (!xg_is_usual_rseq_area(own, setting.signature) || (offset && own != offset)))
      return 0;
    offset = setting.area ? own : offset;
  }
  return offset;
}

/* The kernel would do this when the thread goes on, but forgets it once that runs other code. */
static void abort_sequence(xg_stopped_thread *thread) {
  const uint64_t area = rseq_of(thread->tid).area;
  uint64_t address = 0;
  struct rseq_cs section;
  if (area &&
      xg_read_memory(thread->tid, area + offsetof(struct rseq, rseq_cs), &address,
                     sizeof address) &&
      address && xg_read_memory(thread->tid, address, &section, sizeof section) &&
      thread->registers.rip - section.start_ip < section.post_commit_offset)
    thread->registers.rip = section.abort_ip;
}

/* The kernel's own code is tried first, since it is never replaced. */
static uint64_t find_instruction(pid_t pid) {
  GArray *mappings = xg_mappings_of(pid);
  uint8_t *bytes = g_malloc(SEARCHED_BYTES);
  uint64_t found = 0;
  for (int of_kernel = 1; of_kernel >= 0; of_kernel--) {
    XG_EACH_MAPPING(each, mappings) {
      const xg_x86_code code = {bytes, MIN(each->end - each->start, SEARCHED_BYTES), each->start};
      if (!found && each->executable && !xg_mapping_is_memory_file(each) &&
          (strcmp(each->path, "[vdso]") == 0) == of_kernel &&
          xg_read_memory(pid, code.address, bytes, code.size))
        found = xg_x86_find_system_call(code).size ? xg_x86_find_system_call(code).address : 0;
    }
  }
  g_free(bytes);
  g_array_unref(mappings);
  return found;
}

static bool set_options(pid_t tid, uint64_t more) {
  return xg_ptrace(PTRACE_SETOPTIONS, tid, 0, PTRACE_O_TRACESYSGOOD | more) == 0;
}

/* Root may set a thread's filters aside while it runs only our code. They hold again when we
 * detach. */
static xg_stopped_thread *choose_thread(const xg_stopped *process, bool judged) {
  XG_EACH_STOPPED(thread, process) {
    if (judged || xg_has_only_our_filters(thread->tid)
            ? set_options(thread->tid, 0)
            : set_options(thread->tid, PTRACE_O_SUSPEND_SECCOMP))
      return thread;
  }
  return NULL;
}

xg_error *xg_borrow_thread(const xg_stopped *process, bool judged, xg_borrowed *borrowed) {
  const uint64_t all = UINT64_MAX;
  *borrowed = (xg_borrowed){.pid = process->pid, .instruction = find_instruction(process->pid)};
  if (!borrowed->instruction)
    return xg_fail("the code of process %d cannot be read", process->pid);
  xg_stopped_thread *thread = choose_thread(process, judged);
  if (!thread)
    return fail_confined(process->pid);
  if (xg_ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof all, (uint64_t)&borrowed->signal_mask) !=
          0 ||
      xg_ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof all, (uint64_t)&all) != 0)
    return xg_fail_errno("cannot hold the signals of thread %d", thread->tid);
  abort_sequence(thread);
  borrowed->thread = thread;
  return NULL;
}

/* SIGSTOP cannot be held, so it is sent again later. Any other signal is a fault of ours. */
static bool is_bearable(xg_borrowed *borrowed, int stop) {
  borrowed->owes_stop |= stop == SIGSTOP;
  return stop == SIGSTOP || (stop > 0 && stop >> EVENT_SHIFT == PTRACE_EVENT_STOP);
}

static bool step(xg_borrowed *borrowed) {
  for (;;) {
    const pid_t tid = borrowed->thread->tid;
    const int stop =
        xg_ptrace(PTRACE_SYSCALL, tid, 0, 0) == 0 ? xg_await_thread(tid, true) : XG_THREAD_ENDED;
    borrowed->at_system_call = stop == SYSTEM_CALL_STOP;
    if (!is_bearable(borrowed, stop))
      return borrowed->at_system_call;
  }
}

static xg_user_registers registers_at(const xg_borrowed *borrowed, uint64_t address) {
  xg_user_registers registers = borrowed->thread->registers;
  registers.rip = address;
  registers.system_call = UINT64_MAX;
  return registers;
}

int64_t xg_borrowed_call(xg_borrowed *borrowed, long number,
                         const uint64_t arguments[XG_CALL_ARGUMENTS]) {
  xg_user_registers registers = registers_at(borrowed, borrowed->instruction);
  registers.rax = (uint64_t)number;
  uint64_t *const places[] = {&registers.rdi, &registers.rsi, &registers.rdx,
                              &registers.r10, &registers.r8,  &registers.r9};
  for (size_t i = 0; i < XG_CALL_ARGUMENTS; i++)
    *places[i] = arguments[i];
  const pid_t tid = borrowed->thread->tid;
  const bool entered = xg_set_registers(tid, &registers) && step(borrowed);
  return entered && step(borrowed) && xg_get_registers(tid, &registers) ? (int64_t)registers.rax
                                                                        : -ESRCH;
}

bool xg_run_borrowed(xg_borrowed *borrowed, uint64_t entry, uint64_t fs_base, uint64_t gs_base) {
  xg_user_registers registers = registers_at(borrowed, entry);
  registers.fs_base = fs_base;
  registers.gs_base = gs_base;
  borrowed->at_system_call = false;
  return xg_set_registers(borrowed->thread->tid, &registers) &&
         xg_ptrace(PTRACE_CONT, borrowed->thread->tid, 0, 0) == 0;
}

bool xg_borrowed_runs(xg_borrowed *borrowed) {
  const int stop = xg_await_thread(borrowed->thread->tid, false);
  return stop == XG_THREAD_RUNS ||
         (is_bearable(borrowed, stop) && xg_ptrace(PTRACE_CONT, borrowed->thread->tid, 0, 0) == 0);
}

/* It may be stopped already, and then it stops again before it has run anything. */
void xg_halt_borrowed(xg_borrowed *borrowed) {
  const pid_t tid = borrowed->thread->tid;
  xg_user_registers unused;
  const bool is_stopped = xg_get_registers(tid, &unused);
  if (is_stopped)
    borrowed->owes_stop |= xg_await_thread(tid, false) == SIGSTOP;
  if (xg_ptrace(PTRACE_INTERRUPT, tid, 0, 0) != 0 ||
      (is_stopped && xg_ptrace(PTRACE_CONT, tid, 0, 0) != 0))
    return;
  is_bearable(borrowed, xg_await_thread(tid, true));
  borrowed->at_system_call = false;
}

void xg_give_back(xg_borrowed *borrowed) {
  if (!borrowed->thread)
    return;
  if (borrowed->at_system_call)
    xg_halt_borrowed(borrowed);
  xg_ptrace(PTRACE_SETSIGMASK, borrowed->thread->tid, sizeof borrowed->signal_mask,
            (uint64_t)&borrowed->signal_mask);
  if (borrowed->owes_stop)
    kill(borrowed->pid, SIGSTOP);
  *borrowed = (xg_borrowed){0};
}

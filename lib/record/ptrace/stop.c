#include "record/ptrace/stop.h"

#include "record/tracee/process.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A thread that waits for a disk, or for its child of vfork, does not stop meanwhile. The others
 * are not kept waiting for longer than the first of these. */
enum { PATIENCE_MICROSECONDS = 200000, LAST_PATIENCE_MICROSECONDS = 5000000, TRIES = 10 };
enum { NAP_MICROSECONDS = 20, USER_CODE_SEGMENT = 0x33, EVENT_SHIFT = 8 };

/* The kernel's own results for a call that it may make again. */
enum { RESTART_FIRST = 512, RESTART_UNLESS_HANDLED = 514, RESTART_WITH_TIME_LEFT = 516 };

long xg_ptrace(int request, pid_t tid, uint64_t address, uint64_t data) {
  return syscall(SYS_ptrace, request, tid, address, data);
}

bool xg_get_registers(pid_t tid, xg_user_registers *registers) {
  *registers = (xg_user_registers){0};
  struct iovec room = {registers, sizeof *registers};
  return xg_ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, (uint64_t)&room) == 0 &&
         room.iov_len == sizeof *registers && registers->cs == USER_CODE_SEGMENT;
}

bool xg_set_registers(pid_t tid, const xg_user_registers *registers) {
  const struct iovec room = {(void *)registers, sizeof *registers};
  return xg_ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, (uint64_t)&room) == 0;
}

/* The end of our own child is left for whoever waits for it. */
int xg_await_thread(pid_t tid, bool blocks) {
  siginfo_t info = {0};
  const int options = __WALL | (blocks ? 0 : WNOHANG);
  if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)tid, &info, options | WSTOPPED | WEXITED | WNOWAIT)))
    return XG_THREAD_ENDED;
  if (!info.si_pid)
    return XG_THREAD_RUNS;
  if (info.si_code == CLD_TRAPPED)
    return waitid(P_PID, (id_t)tid, &info, __WALL | WSTOPPED | WNOHANG) == 0 && info.si_pid
               ? info.si_status
               : XG_THREAD_ENDED;
  if (xg_parent_of(tid) != getpid() || xg_status_number(tid, "Tgid") != tid)
    waitid(P_PID, (id_t)tid, &info, options | WEXITED);
  return XG_THREAD_ENDED;
}

static bool is_zombie(pid_t tid) {
  char *status = xg_read_proc(tid, "status");
  const bool zombie = !status || strstr(status, "\nState:\tZ") || strstr(status, "\nState:\tX");
  g_free(status);
  return zombie;
}

static long yama_scope(void) {
  char *text = NULL;
  g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL);
  const long scope = text ? strtol(text, NULL, 10) : 0;
  g_free(text);
  return scope;
}

xg_error *xg_fail_to_seize(pid_t pid, int cause) {
  const long tracer = xg_status_number(pid, "TracerPid"), scope = yama_scope();
  char *path = g_strdup_printf("/proc/%d/mem", pid);
  struct stat memory = {0};
  stat(path, &memory);
  g_free(path);
  if (cause == ESRCH || is_zombie(pid))
    return xg_fail("process %d has ended, or its first thread has", pid);
  if (tracer > 0)
    return xg_fail("process %ld is tracing process %d already, as a debugger does; end that first",
                   tracer, pid);
  if (scope >= 3)
    return xg_fail("kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot; start "
                   "a dynamically linked program with `xgraph record --standby`");
  if (geteuid() != 0 && xg_status_number(pid, "Uid") != geteuid())
    return xg_fail("process %d is another user's; ask as that user, or as root", pid);
  if (geteuid() != 0 && scope > 0)
    return xg_fail("kernel.yama.ptrace_scope is %ld, which forbids attaching; ask as root, or run "
                   "`sudo sysctl kernel.yama.ptrace_scope=0`",
                   scope);
  if (geteuid() != 0 && memory.st_uid != geteuid())
    return xg_fail("process %d has changed its user, or forbids debugging; ask as root", pid);
  return xg_fail("the system forbids attaching to process %d (%s); in a container, allow it with "
                 "--cap-add SYS_PTRACE, or else start the program with `xgraph record --standby`",
                 pid, g_strerror(cause));
}

/* A signal that comes first is delivered, and the thread stops at the start of its handler. */
static int await_stop(pid_t tid, gint64 deadline) {
  for (gulong nap = NAP_MICROSECONDS;; nap += nap / 8) {
    const int stop = xg_await_thread(tid, false);
    if (stop == XG_THREAD_ENDED || stop >> EVENT_SHIFT == PTRACE_EVENT_STOP)
      return stop;
    if (stop != XG_THREAD_RUNS) {
      xg_ptrace(PTRACE_INTERRUPT, tid, 0, 0);
      xg_ptrace(PTRACE_CONT, tid, 0, stop >> EVENT_SHIFT ? 0 : (uint64_t)stop);
    } else if (g_get_monotonic_time() > deadline) {
      return is_zombie(tid) ? XG_THREAD_ENDED : XG_THREAD_RUNS;
    } else {
      g_usleep(nap);
    }
  }
}

bool xg_restarts_call(const xg_user_registers *registers) {
  return (int64_t)registers->system_call >= 0 && -registers->rax >= RESTART_FIRST &&
         -registers->rax <= RESTART_WITH_TIME_LEFT;
}

/* Some calls, such as epoll_wait, fail with EINTR after any stop. `close` has done its work all the
 * same. Others go on by restart_syscall, for which a filter may kill the process. */
static bool must_call_again(pid_t tid, const xg_user_registers *registers) {
  if ((int64_t)registers->system_call < 0 || registers->system_call == SYS_close ||
      registers->system_call == SYS_restart_syscall)
    return false;
  return -registers->rax == EINTR ||
         (-registers->rax == RESTART_WITH_TIME_LEFT && !xg_has_only_our_filters(tid));
}

static bool read_thread(pid_t tid, xg_stopped_thread *thread) {
  thread->tid = tid;
  if (!xg_get_registers(tid, &thread->registers))
    return false;
  if (must_call_again(tid, &thread->registers))
    thread->registers.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
  return true;
}

static void detach(const xg_stopped_thread *thread) {
  if (thread->registers.cs == USER_CODE_SEGMENT)
    xg_set_registers(thread->tid, &thread->registers);
  if (xg_ptrace(PTRACE_DETACH, thread->tid, 0, 0) != 0)
    xg_await_thread(thread->tid, false); /* it has been killed */
}

void xg_resume_process(xg_stopped *process) {
  if (!process->threads)
    return;
  XG_EACH_STOPPED(thread, process) {
    detach(thread);
  }
  g_clear_pointer(&process->threads, g_array_unref);
}

void xg_release_thread(pid_t tid) {
  xg_stopped_thread thread;
  xg_ptrace(PTRACE_INTERRUPT, tid, 0, 0);
  if (await_stop(tid, g_get_monotonic_time() + LAST_PATIENCE_MICROSECONDS) < 0)
    return;
  read_thread(tid, &thread);
  detach(&thread);
}

/* One try at stopping a process. */
typedef struct {
  xg_stopped *process;
  GHashTable *seen;
  GArray *stopping; /* of pid_t */
  xg_error *error;
} attempt;

/* A signal that the program ignores is kept if the thread that it is sent to is traced, and may
 * then wake one that is not. So the first thread and those with children come last, and go on
 * first. */
static GArray *list_new_threads(attempt *job) {
  const pid_t pid = job->process->pid;
  char *path = g_strdup_printf("/proc/%d/task", pid);
  GDir *folder = g_dir_open(path, 0, NULL);
  GArray *tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    const pid_t tid = (pid_t)strtol(name, NULL, 10);
    if (!g_hash_table_add(job->seen, GINT_TO_POINTER(tid)))
      continue;
    char *file = g_strdup_printf("task/%d/children", tid), *children = xg_read_proc(pid, file);
    g_array_insert_val(tids, tid == pid || (children && *children) ? tids->len : 0, tid);
    g_free(children);
    g_free(file);
  }
  g_clear_pointer(&folder, g_dir_close);
  g_free(path);
  return tids;
}

static void interrupt_new_threads(attempt *job) {
  GArray *tids = list_new_threads(job);
  for (guint i = 0; i < tids->len && !job->error; i++) {
    const pid_t tid = g_array_index(tids, pid_t, i);
    const int cause = xg_ptrace(PTRACE_SEIZE, tid, 0, 0) == 0 ? 0 : errno;
    if (!cause && xg_ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0)
      g_array_append_val(job->stopping, tid);
    if (cause && (tid == job->process->pid || (cause != ESRCH && !is_zombie(tid))))
      job->error = xg_fail_to_seize(job->process->pid, cause);
  }
  g_array_unref(tids);
}

/* Leaves those that have not stopped in time. */
static void await_threads(attempt *job, gint64 deadline) {
  for (guint i = job->stopping->len; i-- > 0;) {
    const pid_t tid = g_array_index(job->stopping, pid_t, i);
    const int stop = await_stop(tid, deadline);
    if (stop == XG_THREAD_RUNS)
      continue;
    g_array_remove_index_fast(job->stopping, i);
    xg_stopped_thread thread;
    if (stop != XG_THREAD_ENDED && !read_thread(tid, &thread) && !job->error)
      job->error = xg_fail("process %d is no x86-64 program, or has ended", job->process->pid);
    g_array_append_vals(job->process->threads, &thread, stop != XG_THREAD_ENDED);
  }
}

/* A thread that is stopped starts no other, so the list is whole once a look finds none. Returns a
 * thread that did not stop, or 0. */
static pid_t try_to_stop(xg_stopped *process, bool is_seized, xg_error **error) {
  attempt job = {process, g_hash_table_new(NULL, NULL), g_array_new(FALSE, FALSE, sizeof(pid_t)),
                 NULL};
  process->threads = g_array_new(FALSE, FALSE, sizeof(xg_stopped_thread));
  const gint64 deadline =
      g_get_monotonic_time() + (is_seized ? LAST_PATIENCE_MICROSECONDS : PATIENCE_MICROSECONDS);
  if (is_seized) {
    g_hash_table_add(job.seen, GINT_TO_POINTER(process->pid));
    g_array_append_val(job.stopping, process->pid);
  }
  do {
    interrupt_new_threads(&job);
    if (!job.stopping->len)
      break;
    await_threads(&job, deadline);
  } while (!job.stopping->len);
  if (!job.error && !job.stopping->len && !process->threads->len)
    job.error = xg_fail_to_seize(process->pid, ESRCH);
  const pid_t late = job.stopping->len ? g_array_index(job.stopping, pid_t, 0) : 0;
  if (job.error || late)
    xg_resume_process(process);
  for (const gint64 last = deadline + LAST_PATIENCE_MICROSECONDS;
       job.stopping->len && g_get_monotonic_time() < last;) {
    process->threads = g_array_new(FALSE, FALSE, sizeof(xg_stopped_thread));
    await_threads(&job, g_get_monotonic_time() + NAP_MICROSECONDS);
    xg_resume_process(process);
  }
  if (job.stopping->len && !job.error)
    job.error = xg_fail("thread %d does not stop, as it is stuck in the kernel", late);
  *error = job.error;
  g_array_unref(job.stopping);
  g_hash_table_unref(job.seen);
  return late;
}

xg_error *xg_stop_process(pid_t pid, xg_stopped *process) {
  *process = (xg_stopped){.pid = pid};
  xg_error *error = NULL;
  pid_t late = 0;
  for (int i = 0; i < TRIES && !error; i++)
    if (!(late = try_to_stop(process, false, &error)))
      return error;
  return error ? error : xg_fail("thread %d is too slow to stop; try again", late);
}

xg_error *xg_stop_seized(pid_t pid, xg_stopped *process) {
  *process = (xg_stopped){.pid = pid};
  xg_error *error = NULL;
  return try_to_stop(process, true, &error) && !error ? xg_fail("it is too slow to stop") : error;
}

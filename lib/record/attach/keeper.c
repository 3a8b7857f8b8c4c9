#include "record/attach/keeper.h"

#include "record/attach/attachment.h"
#include "record/clock.h"
#include "record/notices.h"
#include "record/output/capture.h"
#include "record/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_PLANS = 32 };

typedef struct {
  xg_snapshot_request request;
  int connection;
  xg_attachment attachment;
  xg_record_settings settings;
  xg_traces traces; /* stays empty */
  xg_run run;
  xg_notices notices; /* with the backend, while that is open */
} keeper;

static void close_backend(keeper *self) {
  if (!self->notices.state)
    return;
  xg_error_free(xg_own_backend.finish(self->notices.state));
  xg_own_backend.close(g_steal_pointer(&self->notices.state));
}

/* The process runs on meanwhile. */
static xg_error *make_plan(keeper *self, xg_order_plan *plan) {
  close_backend(self);
  xg_notices_end(&self->notices);
  xg_order_plan_empty(plan);
  g_ptr_array_set_size(self->run.notes, 0);
  self->run.program_count = 0;
  xg_error *error = xg_own_backend.open(&self->run, NULL, NULL, &self->notices.state);
  xg_tracee tracee;
  xg_tracee_open_running(&tracee, self->attachment.pid, &self->attachment.notice, plan);
  if (!error)
    xg_notices_answer_tracee(&self->notices, &tracee, &self->attachment.notice);
  xg_tracee_close(&tracee);
  return error || self->run.program_count
             ? error
             : xg_fail("process %d has no code that can be traced", self->attachment.pid);
}

static xg_error *attach(keeper *self) {
  xg_error *error = xg_enter_process(&self->attachment);
  xg_order_plan plan;
  xg_begin_plan(&self->attachment, &plan);
  bool again = !error;
  for (int i = 1; again; i++) {
    g_clear_pointer(&error, xg_error_free);
    again = false;
    if (!(error = make_plan(self, &plan)) && (again = !xg_plan_fits(&self->attachment, &plan)))
      error = xg_fail("process %d has no room for more stubs", self->attachment.pid);
    if (!error)
      error = xg_commit_plan(&self->attachment, &plan, xg_own_backend.moved, self->notices.state,
                             &again);
    again &= i < MOST_PLANS;
  }
  xg_order_plan_clear(&plan);
  xg_channel_close(&self->attachment.listeners);
  return error;
}

static void send_notes(keeper *self) {
  for (guint i = 0; i < self->run.notes->len; i++)
    xg_snapshot_note(self->connection, self->run.notes->pdata[i]);
  g_ptr_array_set_size(self->run.notes, 0);
}

static void take_snapshot(keeper *self, int file) {
  void *state = self->notices.state;
  xg_own_backend.begin_snapshot(state, &self->request, fcntl(self->connection, F_DUPFD_CLOEXEC, 0),
                                file);
  while (xg_own_backend.takes_snapshot(state)) {
    const gint64 nap = xg_own_backend.work(state);
    if (nap && xg_own_backend.takes_snapshot(state))
      g_usleep((gulong)nap);
  }
  close_backend(self);
  xg_restore_all(&self->attachment, self->run.notes);
  xg_note(self->run.notes,
          "attached to process %d, which stood still for at most %.1f ms at a time",
          self->attachment.pid, (double)self->attachment.longest_pause / 1e3);
}

/* Only those who may attach can open this file, and so hold its lock. */
static xg_error *take_lock(pid_t pid, int *lock) {
  char path[64];
  g_snprintf(path, sizeof path, "/proc/%d/mem", pid);
  *lock = open(path, O_RDONLY | O_CLOEXEC);
  return *lock >= 0 && flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK
             ? xg_fail("another snapshot is being taken; wait for it to end")
             : NULL;
}

static void serve(keeper *self, int file) {
  int lock = -1;
  xg_error *error =
      self->request.seconds > 0 || *self->request.function
          ? take_lock(self->attachment.pid, &lock)
          : xg_fail("process %d does not run under xgraph record, and so keeps no ring of its last "
                    "calls; give --for or --when",
                    self->attachment.pid);
  xg_ticks_per_second();
  if (!error && *self->request.library)
    error = xg_pattern_compile(self->request.library, &self->settings.library);
  *self->request.library = '\0';
  if (!error)
    error = attach(self);
  send_notes(self);
  if (error)
    xg_snapshot_refuse(self->connection, error);
  else
    take_snapshot(self, g_steal_fd(&file));
  send_notes(self);
  xg_close(&file);
  xg_close(&lock);
}

static void keep(int connection) {
  sigset_t all;
  struct rlimit files;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  setsid();
  xg_rename_process("trace-keeper");
  if (getrlimit(RLIMIT_NOFILE, &files) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  keeper *self = g_new0(keeper, 1);
  int file;
  self->connection = connection;
  self->settings.standby = true;
  self->run = (xg_run){.settings = &self->settings,
                       .output = "a snapshot",
                       .notes = xg_notes_create(),
                       .traces = &self->traces};
  self->notices = (xg_notices){.run = &self->run, .backend = &xg_own_backend};
  xg_traces_begin(&self->traces, self->run.output);
  if (xg_channel_receive(connection, &self->request, sizeof self->request, &file) ==
      sizeof self->request) {
    self->attachment.pid = (pid_t)self->request.pid;
    serve(self, file);
  }
  close_backend(self);
}

xg_error *xg_start_keeper(int *connection, pid_t *child) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
    return xg_fail_errno("cannot make a socket");
  *connection = ends[0];
  if ((*child = fork()) == 0) {
    close(ends[0]);
    keep(ends[1]);
    _exit(0);
  }
  xg_error *error = *child < 0 ? xg_fail_errno("cannot start a process") : NULL;
  close(ends[1]);
  return error;
}

#include "record/output/ask.h"

#include "record/attach/keeper.h"
#include "record/channel.h"
#include "record/output/publish.h"
#include "record/tracee/process.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* `timeout` sends its signal twice. */
enum { SAME_SIGNAL_MICROSECONDS = 1000000 };

static xg_error *reach_recorder(pid_t pid, int *connection, pid_t *keeper) {
  if (xg_parent_of(pid) < 0)
    return xg_fail("there is no process %d", pid);
  for (pid_t ancestor = pid; ancestor > 0 && *connection < 0; ancestor = xg_parent_of(ancestor))
    *connection = xg_channel_connect(ancestor);
  return *connection >= 0 ? NULL : xg_start_keeper(connection, keeper);
}

typedef struct {
  const char *output;
  int connection, signals;
  gint64 interrupted_at;
  xg_finished_trace *trace;
  xg_notes *notes;
  xg_snapshot *result;
} asking;

static xg_error *await_reply(asking *job) {
  struct pollfd watched[] = {{job->connection, POLLIN, 0}, {job->signals, POLLIN, 0}};
  while (poll(watched, G_N_ELEMENTS(watched), -1) < 0 || !watched[0].revents) {
    struct signalfd_siginfo info;
    if (read(job->signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGCHLD)
      continue;
    const gint64 now = g_get_monotonic_time();
    if (job->interrupted_at && now - job->interrupted_at > SAME_SIGNAL_MICROSECONDS)
      return xg_fail("interrupted");
    if (!job->interrupted_at)
      xg_channel_send(job->connection, "", 1, -1);
    job->interrupted_at = job->interrupted_at ? job->interrupted_at : now;
  }
  return NULL;
}

static xg_error *handle_reply(asking *job, const xg_snapshot_reply *reply, int *file) {
  GArray *members = job->trace->members;
  xg_member member = {.id_base = reply->number};
  xg_error *error = NULL;
  switch (reply->kind) {
  case XG_REPLY_MAPPED:
    xg_remember_input(&reply->file); /* which is never replaced */
    return xg_output_check(job->output);
  case XG_REPLY_OBJECT:
    if (!(error = xg_object_read(g_steal_fd(file), reply->text, &member.object)))
      g_array_append_val(members, member);
    return error;
  case XG_REPLY_FUNCTIONS:
    return members->len ? xg_object_adopt_functions(
                              g_array_index(members, xg_member, members->len - 1).object, *file)
                        : NULL;
  case XG_REPLY_CUT:
    job->trace->cut = true;
    return NULL;
  case XG_REPLY_NOTE:
    xg_note(job->notes, "%s", reply->text);
    return NULL;
  case XG_REPLY_SAVED:
    job->trace->program = g_strdup(reply->text);
    job->result->slow_calls = reply->number;
    return NULL;
  default:
    return xg_fail("%s", reply->text);
  }
}

static xg_error *handle_replies(asking *job) {
  xg_error *error = NULL;
  while (!job->trace->program && !error && !(error = await_reply(job))) {
    xg_snapshot_reply reply = {0};
    int file;
    if (!xg_channel_receive(job->connection, &reply, sizeof reply - 1, &file))
      return xg_fail("record ended before the snapshot was complete");
    error = handle_reply(job, &reply, &file);
    xg_close(&file);
  }
  return error;
}

/* It hangs up once the process has its own code again. Our hanging up calls a snapshot off. */
static void await_keeper(const asking *job, pid_t keeper) {
  shutdown(job->connection, SHUT_WR);
  for (xg_snapshot_reply reply = {0};
       xg_channel_receive(job->connection, &reply, sizeof reply - 1, NULL);)
    if (reply.kind == XG_REPLY_NOTE)
      xg_note(job->notes, "%s", reply.text);
  waitpid(keeper, NULL, 0);
}

xg_error *xg_snapshot_ask(const xg_snapshot_request *asked, const char *output, int signals,
                          xg_notes *notes, xg_snapshot *result) {
  /* A thread's id stands for its process. */
  xg_snapshot_request own = *asked, *request = &own;
  const long process = xg_status_number((pid_t)asked->pid, "Tgid");
  own.pid = process > 0 ? (uint32_t)process : own.pid;
  xg_traces traces;
  xg_traces_begin(&traces, output);
  g_array_append_vals(traces.list,
                      &(xg_finished_trace){.members = xg_members_create(), .has_rate = true}, 1);
  asking job = {output, -1, signals, 0, xg_trace_at(&traces, 0), notes, result};
  xg_staged *staged = &job.trace->file;
  GPtrArray *written = g_ptr_array_new_with_free_func(g_free);
  struct stat file;
  pid_t keeper = 0;
  xg_error *error = xg_traces_check(output);
  if (!error)
    error = reach_recorder((pid_t)request->pid, &job.connection, &keeper);
  if (!error)
    error = xg_staged_open(output, staged);
  if (!error && !xg_channel_send(job.connection, request, sizeof *request, fileno(staged->file)))
    error = xg_fail_errno("cannot ask record for a snapshot");
  if (!error)
    error = handle_replies(&job);
  if (keeper > 0)
    await_keeper(&job, keeper);
  xg_close(&job.connection);
  if (!error && fstat(fileno(staged->file), &file) == 0)
    result->size = (uint64_t)file.st_size;
  if (!error && !(error = xg_traces_publish(&traces, output, false, written, notes)))
    result->path = g_strdup(written->pdata[0]);
  g_ptr_array_unref(written);
  xg_traces_clear(&traces);
  return error;
}

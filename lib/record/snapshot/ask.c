#include "record/snapshot/ask.h"

#include "record/channel.h"
#include "record/take.h"

#include <stdlib.h>
#include <string.h>

/* 0 if it has none, and -1 if there is no such process. */
static pid_t parent_of(pid_t pid) {
  char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
  const char *line =
      g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;
  pid_t parent = line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : -1;
  g_free(status);
  g_free(path);
  return parent;
}

static xg_error *reach_recorder(pid_t pid, int *connection) {
  if (parent_of(pid) < 0)
    return xg_fail("there is no process %d", pid);
  for (pid_t ancestor = pid; ancestor > 0 && *connection < 0; ancestor = parent_of(ancestor))
    *connection = xg_channel_connect(ancestor);
  if (*connection >= 0)
    return NULL;
  return xg_fail("process %d does not run under xgraph record; start it with `xgraph record "
                 "--standby -- SERVER`, and ask from its own container",
                 pid);
}

static xg_error *take_replies(int connection, xg_take *take, xg_notes *notes, xg_snapshot *result) {
  xg_error *error = NULL;
  while (!take->program && !error) {
    xg_snapshot_reply reply = {0};
    int files[XG_CHANNEL_FILES];
    xg_member member = {0};
    if (!xg_channel_receive(connection, &reply, sizeof reply - 1, files))
      return xg_fail("record ended before the snapshot was complete");
    if (reply.kind == XG_REPLY_OBJECT &&
        !(error = xg_object_read(g_steal_fd(files), reply.text, &member.object))) {
      member.id_base = reply.number;
      g_array_append_val(take->members, member);
    } else if (reply.kind == XG_REPLY_NOTE) {
      xg_note(notes, "%s", reply.text);
    } else if (reply.kind == XG_REPLY_FAILED) {
      error = xg_fail("%s", reply.text);
    } else if (reply.kind == XG_REPLY_SAVED) {
      take->program = g_strdup(reply.text);
      result->slow_calls = reply.number;
    }
    xg_close(&files[0]);
    xg_close(&files[1]);
  }
  return error;
}

xg_error *xg_snapshot_take(xg_snapshot_request *request, const char *output, xg_notes *notes,
                           xg_snapshot *result) {
  GArray *takes = xg_takes_create();
  g_array_append_vals(takes, &(xg_take){.members = xg_members_create()}, 1);
  xg_take *take = (xg_take *)takes->data;
  GPtrArray *written = g_ptr_array_new_with_free_func(g_free);
  int connection = -1;
  struct stat file;
  request->greeting.kind = XG_SAYS_SNAPSHOT;
  xg_error *error = xg_takes_check(output);
  if (!error)
    error = reach_recorder((pid_t)request->greeting.pid, &connection);
  if (!error)
    error = xg_staged_open(output, &take->trace);
  if (!error && !xg_channel_send(connection, request, sizeof *request, fileno(take->trace.file)))
    error = xg_fail_errno("cannot ask record for a snapshot");
  if (!error)
    error = take_replies(connection, take, notes, result);
  xg_close(&connection);
  if (!error && fstat(fileno(take->trace.file), &file) == 0)
    result->size = (uint64_t)file.st_size;
  if (!error)
    error = xg_takes_keep(takes, output, false, written, notes);
  if (!error && !take->called.count)
    xg_note(notes, "no traced function ran during the snapshot");
  g_ptr_array_unref(written);
  g_array_unref(takes);
  return error;
}

#include "compare/runner.h"

#include "record/channel.h"
#include "record/launch.h"
#include "record/session.h"
#include "support/scratch.h"

#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_BYTES = 300 };

xg_error *xg_runner_open(xg_runner *runner) {
  const char *parent = g_getenv("TMPDIR");
  runner->output = -1;
  runner->signals = xg_catch_signals(&runner->mask);
  runner->folder = g_build_filename(parent && *parent ? parent : "/var/tmp", "xgraph-XXXXXX", NULL);
  if (!g_mkdtemp(runner->folder))
    return xg_fail_errno("%s: cannot make a folder for the traces; set TMPDIR", runner->folder);
  runner->trace = g_build_filename(runner->folder, "run.xray", NULL);
  return xg_scratch_open(&runner->output);
}

void xg_runner_close(xg_runner *runner) {
  if (!runner->folder)
    return;
  if (runner->trace) {
    xg_empty_folder(runner->folder);
    rmdir(runner->folder);
  }
  xg_close(&runner->output);
  xg_close(&runner->signals);
  g_free(runner->trace);
  g_free(runner->folder);
  if (runner->stopping_signal)
    raise(runner->stopping_signal);
  sigprocmask(SIG_SETMASK, &runner->mask, NULL);
}

static xg_error *check_ending(const xg_runner *runner, const char *command, int status) {
  if (runner->stopping_signal)
    return xg_fail("interrupted");
  if (!status)
    return NULL;
  char end[QUOTED_BYTES + 1] = "";
  const off_t size = lseek(runner->output, 0, SEEK_END);
  const bool printed = pread(runner->output, end, QUOTED_BYTES, MAX(size - QUOTED_BYTES, 0)) > 0;
  g_strdelimit(g_strstrip(end), "\n", ' ');
  if (WIFSIGNALED(status))
    return xg_fail("'%s' was ended by a signal (%s)%s%s", command, g_strsignal(WTERMSIG(status)),
                   printed ? ": " : "", end);
  return xg_fail("'%s' failed with status %d%s%s", command, WEXITSTATUS(status),
                 printed ? ": " : "", end);
}

static xg_error *forget_output(const xg_runner *runner) {
  return ftruncate(runner->output, 0) == 0 && lseek(runner->output, 0, SEEK_SET) == 0
             ? NULL
             : xg_fail_errno("cannot empty a temporary file");
}

xg_error *xg_runner_time(xg_runner *runner, const char *command, double *seconds) {
  pid_t child = 0;
  int status = 0;
  xg_error *error = forget_output(runner);
  const gint64 start = g_get_monotonic_time();
  if (!error)
    error = xg_spawn((const char *[]){"/bin/sh", "-c", command, NULL}, environ, &runner->mask,
                     &(xg_streams){STDIN_FILENO, runner->output}, &child);
  while (!error && waitpid(child, &status, WNOHANG) == 0) {
    poll(&(struct pollfd){runner->signals, POLLIN, 0}, 1, -1);
    xg_forward_signals(runner->signals, child, &runner->stopping_signal);
  }
  *seconds = (double)(g_get_monotonic_time() - start + 1) / G_USEC_PER_SEC;
  return error ? error : check_ending(runner, command, status);
}

xg_error *xg_runner_trace(xg_runner *runner, const char *command, GPtrArray *traces) {
  xg_empty_folder(runner->folder);
  xg_session session = {.command = (const char *[]){"/bin/sh", "-c", command, NULL},
                        .settings = runner->settings,
                        .output = runner->trace,
                        .signals = runner->signals,
                        .mask = &runner->mask,
                        .streams = &(xg_streams){STDIN_FILENO, runner->output},
                        .notes = runner->notes};
  xg_error *error = forget_output(runner);
  if (error)
    return error;
  xg_error *problem = xg_session_run(&session);
  runner->stopping_signal = session.stopping_signal;
  error = check_ending(runner, command, session.wait_status);
  if (!error && problem)
    error = xg_error_wrap(g_steal_pointer(&problem), "'%s'", command);
  if (!error)
    error = xg_takes_keep(session.takes, runner->trace, false, traces, runner->notes);
  xg_error_free(problem);
  g_array_unref(session.takes);
  return error;
}

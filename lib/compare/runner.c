#include "compare/runner.h"

#include "record/launch.h"
#include "record/session.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUOTED_BYTES = 600, WATCH_MILLISECONDS = 100, OPEN_FOLDERS = 32 };

/* One run of a command. */
typedef struct {
  xg_runner *runner;
  const xg_command *command;
  xg_streams streams;
  int nothing; /* /dev/null, if that is its input */
  gint64 start;
  const int *stopping_signal;
  bool overdue;
} job;

xg_error *xg_runner_open(xg_runner *runner, xg_notes *notes) {
  *runner = (xg_runner){.notes = notes, .output = -1, .home = -1};
  xg_error *error = xg_shared_input_open(&runner->input);
  runner->signals = xg_catch_signals(&runner->mask);
  xg_descendants_open(&runner->descendants);
  if (error)
    return error;
  if ((runner->home = open(".", O_PATH | O_CLOEXEC)) < 0)
    return xg_fail_errno("cannot open the working folder");
  const char *parent = g_getenv("TMPDIR");
  char *pattern = g_build_filename(parent && *parent ? parent : "/var/tmp", "xgraph-XXXXXX", NULL);
  if (g_mkdtemp(pattern))
    runner->folder = realpath(pattern, NULL); /* as compilers will write it */
  if (runner->folder)
    runner->traces = g_build_filename(runner->folder, "traces", NULL);
  if (!runner->folder || mkdir(runner->traces, 0700) != 0)
    error = xg_fail_errno("%s: cannot make a folder for the traces; set TMPDIR", pattern);
  g_free(pattern);
  return error ? error : xg_scratch_open(&runner->output);
}

/* Some build tools leave folders that cannot be written. */
static int unlock_folder(const char *path, const struct stat *file, int kind, struct FTW *where) {
  (void)file, (void)where;
  if (kind == FTW_D || kind == FTW_DNR)
    chmod(path, 0700);
  return 0;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *where) {
  (void)file, (void)kind, (void)where;
  remove(path);
  return 0;
}

void xg_runner_close(xg_runner *runner) {
  xg_descendants_close(&runner->descendants);
  if (runner->folder) {
    nftw(runner->folder, unlock_folder, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
    nftw(runner->folder, remove_entry, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT | FTW_DEPTH);
  }
  xg_shared_input_close(&runner->input);
  xg_close(&runner->output);
  xg_close(&runner->signals);
  xg_close(&runner->home);
  g_free(runner->traces);
  free(runner->folder);
  if (runner->stopping_signal)
    raise(runner->stopping_signal);
  sigprocmask(SIG_SETMASK, &runner->mask, NULL);
}

static xg_error *begin(job *run) {
  xg_runner *runner = run->runner;
  const xg_command *command = run->command;
  run->nothing = command->reads_nothing ? open("/dev/null", O_RDONLY | O_CLOEXEC) : -1;
  run->streams = (xg_streams){run->nothing, runner->output};
  if (runner->stopping_signal)
    return xg_fail("interrupted");
  if (ftruncate(runner->output, 0) != 0 || lseek(runner->output, 0, SEEK_SET) != 0)
    return xg_fail_errno("cannot empty a temporary file");
  if (command->folder && chdir(command->folder) != 0)
    return xg_fail_errno("%s: cannot enter %s", command->title, command->folder);
  xg_error *error =
      command->reads_nothing ? NULL : xg_shared_input_begin(&runner->input, &run->streams.input);
  if (!error && command->throttled)
    error = xg_descendants_throttle(&runner->descendants);
  run->start = g_get_monotonic_time();
  return error;
}

static double seconds_of(const job *run) {
  return (double)(g_get_monotonic_time() - run->start + 1) / G_USEC_PER_SEC;
}

/* A shell does not pass a signal on, and a program may ignore it, so they are all killed. */
static void enforce_limits(job *run) {
  run->overdue |= run->command->patience > 0 && seconds_of(run) > run->command->patience;
  if (run->overdue || *run->stopping_signal)
    xg_descendants_signal(&run->runner->descendants, SIGKILL);
}

static xg_error *check_ending(const job *run, int status) {
  const char *title = run->command->title;
  if (run->runner->stopping_signal)
    return xg_fail("interrupted");
  if (run->overdue)
    return xg_fail("%s had not ended after %.0f s, and was killed; if it needs longer, raise "
                   "--time-limit",
                   title, run->command->patience);
  if (!status)
    return NULL;
  char end[QUOTED_BYTES + 1] = "";
  const int output = run->runner->output;
  const off_t size = lseek(output, 0, SEEK_END);
  const bool printed = pread(output, end, QUOTED_BYTES, MAX(size - QUOTED_BYTES, 0)) > 0;
  for (char *colour; (colour = strstr(end, "\033["));) {
    const char *after = colour + 2 + strspn(colour + 2, "0123456789;");
    after += *after != '\0';
    memmove(colour, after, strlen(after) + 1);
  }
  g_strdelimit(g_strstrip(end), "\n", ' ');
  if (WIFSIGNALED(status))
    return xg_fail("%s was ended by a signal (%s)%s%s", title, g_strsignal(WTERMSIG(status)),
                   printed ? ": " : "", end);
  return xg_fail("%s failed with status %d%s%s", title, WEXITSTATUS(status), printed ? ": " : "",
                 end);
}

/* Undoes `begin`, and takes over `error`. A failure of the command explains that error. */
static xg_error *end(job *run, int status, xg_error *error) {
  xg_runner *runner = run->runner;
  xg_descendants_release(&runner->descendants);
  xg_close(&run->nothing);
  xg_error *errors[] = {
      xg_shared_input_end(&runner->input), check_ending(run, status), error,
      fchdir(runner->home) == 0 ? NULL : xg_fail_errno("cannot return to the working folder")};
  xg_error *first = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
    xg_error_free(first ? errors[i] : NULL);
    first = first ? first : errors[i];
  }
  return first;
}

xg_error *xg_runner_time(xg_runner *runner, const xg_command *command, double *seconds) {
  job run = {runner, command, .stopping_signal = &runner->stopping_signal};
  pid_t child = 0;
  int status = 0;
  xg_error *error = begin(&run);
  if (!error)
    error = xg_spawn((const char *[]){"/bin/sh", "-c", command->text, NULL}, environ, &runner->mask,
                     &run.streams, NULL, &child);
  while (!error && waitpid(child, &status, WNOHANG) == 0) {
    poll(&(struct pollfd){runner->signals, POLLIN, 0}, 1, WATCH_MILLISECONDS);
    xg_forward_signals(runner->signals, child, &runner->stopping_signal);
    enforce_limits(&run);
  }
  *seconds = seconds_of(&run);
  return end(&run, status, error);
}

static void watch_session(void *context, uint64_t calls, uint64_t bytes) {
  (void)calls, (void)bytes;
  enforce_limits(context);
}

xg_error *xg_runner_trace(xg_runner *runner, const xg_command *command,
                          const xg_record_settings *settings, GPtrArray *traces) {
  xg_empty_folder(runner->traces);
  char *path = g_build_filename(runner->traces, "run.xray", NULL);
  job run = {.runner = runner, .command = command};
  xg_session session = {.command = (const char *[]){"/bin/sh", "-c", command->text, NULL},
                        .settings = *settings,
                        .output = path,
                        .signals = runner->signals,
                        .mask = &runner->mask,
                        .streams = &run.streams,
                        .notes = runner->notes,
                        .report = watch_session,
                        .context = &run};
  run.stopping_signal = &session.stopping_signal;
  xg_error *error = begin(&run);
  if (!error) {
    error = xg_error_wrap(xg_session_run(&session), "%s", command->title);
    runner->stopping_signal = session.stopping_signal;
  }
  error = end(&run, session.wait_status, error);
  if (!error)
    error = xg_traces_publish(&session.traces, path, false, traces, runner->notes);
  xg_traces_clear(&session.traces);
  g_free(path);
  return error;
}

#include "record/launch.h"

#include "record/tracee/process.h"
#include "runtime/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CANNOT_RUN = 126 };

char *xg_runtime_file(const char *name) {
  char *tool = g_file_read_link("/proc/self/exe", NULL),
       *folder = g_path_get_dirname(tool ? tool : ".");
  const char *const places[] = {XG_RUNTIME_FROM_TOOL, "../lib/xgraph" /* in a build tree */};
  char *found = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(places) && !found; i++) {
    char *relative = g_build_filename(places[i], name, NULL);
    found = g_canonicalize_filename(relative, folder);
    if (access(found, R_OK) != 0)
      g_clear_pointer(&found, g_free);
    g_free(relative);
  }
  g_free(folder);
  g_free(tool);
  return found;
}

static char **extend(char **environment, const char *variable, const char *before,
                     const char *after) {
  const char *own = g_environ_getenv(environment, variable);
  char *value = own && *own
                    ? g_strconcat(before, *before ? ":" : "", own, *after ? ":" : "", after, NULL)
                    : g_strconcat(before, after, NULL);
  environment = g_environ_setenv(environment, variable, value, TRUE);
  g_free(value);
  return environment;
}

char *xg_recorder_setting(const char *secret, const char *addresses) {
  const unsigned level = xg_seccomp_level_of(getpid());
  return g_strdup_printf("%s:%0*x%0*x%0*x:%s", secret, XG_FILTER_DIGITS, level, XG_FILTER_DIGITS,
                         level, XG_FILTER_DIGITS, 0, addresses);
}

char **xg_recorder_environment(const char *setting, int *library_fd) {
  char **environment = g_get_environ(), *library = xg_runtime_file(XG_RUNTIME_LIBRARY);
  *library_fd = -1;
  if (!library)
    return environment;
  if (strpbrk(library, " :")) { /* which separate the preloads */
    *library_fd = open(library, O_RDONLY | O_CLOEXEC);
    g_free(library);
    library = g_strdup_printf("/proc/%d/fd/%d", (int)getpid(), *library_fd);
  }
  environment = g_environ_setenv(environment, XG_RECORDER_VARIABLE, setting, TRUE);
  environment = extend(environment, "LD_PRELOAD", "", library);
  /* gcc's AddressSanitizer otherwise refuses to start behind any preload. */
  environment = extend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", "");
  g_free(library);
  return environment;
}

/* systemd names the process that its sockets and its watchdog are for. A child's pid is not known
 * before it exists, so a shell fills it in. The result borrows the command's words. */
static GPtrArray *words_for(const char *const *command, char *const *environment, GString *script) {
  static const char *const variables[] = {"LISTEN_PID", "WATCHDOG_PID"};
  for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
    const char *value = g_environ_getenv((char **)environment, variables[i]);
    if (value && g_ascii_strtoll(value, NULL, 10) == getpid())
      g_string_append_printf(script, "export %s=$$; ", variables[i]);
  }
  GPtrArray *words = g_ptr_array_new();
  if (script->len) {
    g_string_append(script, "unset LISTEN_PIDFDID; exec \"$0\" \"$@\"");
    g_ptr_array_add(words, "/bin/sh");
    g_ptr_array_add(words, "-c");
    g_ptr_array_add(words, script->str);
  }
  do
    g_ptr_array_add(words, (void *)*command);
  while (*command++);
  return words;
}

/* As posix_spawnp, which cannot wait. */
static int spawn_behind_gate(const char *const *command, char *const *environment,
                             const sigset_t *mask, const xg_streams *streams, int *gate,
                             pid_t *child) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return errno;
  if ((*child = fork()) != 0) {
    const int cause = *child < 0 ? errno : 0;
    close(ends[1]);
    *gate = ends[0];
    return cause;
  }
  close(ends[0]);
  if (streams) {
    dup2(streams->input, STDIN_FILENO);
    dup2(streams->output, STDOUT_FILENO);
    dup2(streams->output, STDERR_FILENO);
  }
  recv(ends[1], &(char){0}, 1, 0);
  sigprocmask(SIG_SETMASK, mask, NULL);
  execvpe(command[0], (char *const *)command, environment);
  _exit(CANNOT_RUN);
}

xg_error *xg_spawn(const char *const *command, char *const *environment, const sigset_t *mask,
                   const xg_streams *streams, int *gate, pid_t *child) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, mask);
  posix_spawn_file_actions_init(&actions);
  if (streams) {
    posix_spawn_file_actions_adddup2(&actions, streams->input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, streams->output, STDERR_FILENO);
  }
  /* Each traced process costs us descriptors, but the command keeps the limit that it was given. */
  static struct rlimit files;
  if (!files.rlim_max)
    getrlimit(RLIMIT_NOFILE, &files);
  setrlimit(RLIMIT_NOFILE, &files);
  GString *script = g_string_new(NULL);
  GPtrArray *words = words_for(command, environment, script);
  const int cause = gate && !script->len
                        ? spawn_behind_gate(command, environment, mask, streams, gate, child)
                        : posix_spawnp(child, words->pdata[0], &actions, &attributes,
                                       (char **)words->pdata, environment);
  g_ptr_array_unref(words);
  g_string_free(script, TRUE);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (cause == ENOENT && !strchr(command[0], '/') && access(command[0], X_OK) == 0)
    return xg_fail("%s: no such program on PATH; did you mean ./%s?", command[0], command[0]);
  errno = cause;
  return cause ? xg_fail_errno("%s: cannot run it", command[0]) : NULL;
}

#include "record/launch.h"

#include "record/clock.h"
#include "record/code/patch.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIBRARY "libxgraph-record.so"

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

/* Most words are no instrumented program, and that is fine. */
static void try_word(xg_forecast *forecast, const char *word) {
  char *path = g_find_program_in_path(word);
  int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  xg_object *object = NULL;
  if (fd >= 0 && xg_file_is_instrumented(fd))
    xg_error_free(xg_object_read(fd, path, &object));
  else if (fd >= 0)
    close(fd);
  if (object)
    g_ptr_array_add(forecast->programs, object);
  g_free(path);
}

static xg_error *add_given(xg_forecast *forecast, const char *argument) {
  unsigned number;
  const char *path;
  xg_object *object = NULL;
  xg_error *error = xg_parse_map_argument(argument, &number, &path);
  if (!error)
    error = xg_object_open(path, &object);
  if (!error && number)
    g_array_append_vals(forecast->libraries, &(xg_member){object, number << XG_OBJECT_SHIFT}, 1);
  else if (!error)
    g_ptr_array_add(forecast->programs, object);
  return error;
}

static void blame_first_word(xg_forecast *forecast, const char *script) {
  char *word = g_strndup(script, strcspn(script, " \t\n;&|"));
  xg_object *object = NULL;
  if (strchr(word, '/') && g_file_test(word, G_FILE_TEST_IS_REGULAR)) {
    xg_error_free(forecast->problem);
    forecast->problem = xg_object_open(word, &object);
  }
  xg_object_unref(object);
  g_free(word);
}

xg_error *xg_forecast_make(const char *const *command, const char *const *maps,
                           xg_forecast *forecast) {
  *forecast =
      (xg_forecast){g_ptr_array_new_with_free_func(xg_object_unref), xg_members_create(), NULL};
  xg_error *error = NULL;
  for (; maps && *maps && !error; maps++)
    error = add_given(forecast, *maps);
  char *path = strchr(command[0], '/') ? g_strdup(command[0]) : g_find_program_in_path(command[0]);
  xg_object *own = NULL;
  if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    forecast->problem = xg_object_open(path, &own);
  /* What a shell was told to run is more to the point than the shell. */
  if (!own && g_str_has_suffix(command[0], "sh") && !g_strcmp0(command[1], "-c") && command[2])
    blame_first_word(forecast, command[2]);
  g_free(path);
  if (own)
    g_ptr_array_add(forecast->programs, own);
  /* A wrapper such as `taskset 1 ./server` or `sh -c './server; ./client'` names what it runs. */
  for (size_t i = 1; !own && command[i]; i++) {
    char **words = g_strsplit_set(command[i], " \t\n;&|()'\"", -1);
    try_word(forecast, command[i]);
    for (char **word = words; words[0] && words[1] && *word; word++)
      try_word(forecast, *word);
    g_strfreev(words);
  }
  return error;
}

static char *obstacle_in(xg_object *program) {
  struct stat file;
  if (xg_object_is_static(program))
    return g_strdup_printf("%s is linked statically", program->path);
  if (stat(program->path, &file) == 0 && (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
                                          ((file.st_mode & S_ISGID) && file.st_gid != getgid())))
    return g_strdup_printf("%s is setuid or setgid", program->path);
  return xg_object_drives_xray(program)
             ? g_strdup_printf("%s calls XRay's API itself", program->path)
             : NULL;
}

char *xg_forecast_obstacle(const xg_forecast *forecast) {
  if (!xg_ticks())
    return g_strdup("this CPU is not x86-64");
  char *library = xg_runtime_file(LIBRARY),
       *obstacle = library ? NULL : g_strdup(LIBRARY " is not installed");
  g_free(library);
  bool of_gcc = false;
  for (guint i = 0; i < forecast->programs->len && !obstacle; i++) {
    obstacle = obstacle_in(forecast->programs->pdata[i]);
    of_gcc |= ((const xg_object *)forecast->programs->pdata[i])->map->of_gcc;
  }
  for (char **setting = environ; *setting && !obstacle && !of_gcc; setting++) {
    const int name_size = (int)strcspn(*setting, "=");
    if (g_str_has_prefix(*setting, "XRAY_") && strstr(*setting, "OPTIONS=") &&
        (*setting)[name_size + 1])
      obstacle = g_strdup_printf("%.*s is set", name_size, *setting);
  }
  struct rlimit size;
  if (!obstacle && getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < sizeof(xg_arena))
    obstacle = g_strdup("the limit on a file's size is too low for shared memory");
  if (!obstacle && (syscall(SYS_rseq, NULL, 0, 0, 0) == 0 || errno != EINVAL))
    obstacle = g_strdup("this system has no restartable sequences (rseq)");
  if (!obstacle && !xg_patch_is_possible())
    obstacle = g_strdup("this system forbids writing to code through /proc");
  return obstacle;
}

void xg_forecast_clear(xg_forecast *forecast) {
  g_clear_pointer(&forecast->programs, g_ptr_array_unref);
  g_clear_pointer(&forecast->libraries, g_array_unref);
  g_clear_pointer(&forecast->problem, xg_error_free);
}

int xg_catch_signals(sigset_t *mask) {
  static const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  sigset_t held;
  sigemptyset(&held);
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
    sigaddset(&held, numbers[i]);
  sigprocmask(SIG_BLOCK, &held, mask);
  signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
  return signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool must_forward(const struct signalfd_siginfo *info, pid_t child) {
  /* A terminal sends these two to the program as well. */
  if (info->ssi_code == SI_KERNEL)
    return info->ssi_signo != SIGINT && info->ssi_signo != SIGQUIT;
  return info->ssi_signo != SIGCHLD && (pid_t)info->ssi_pid != child;
}

void xg_forward_signals(int signals, pid_t child, int *stopping) {
  for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;) {
    if (must_forward(&info, child))
      kill(child, (int)info.ssi_signo);
    *stopping = info.ssi_signo == SIGCHLD ? *stopping : (int)info.ssi_signo;
  }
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

char **xg_recorder_environment(const char *name, const char *secret, int *library_fd) {
  char **environment = g_get_environ(), *library = xg_runtime_file(LIBRARY);
  *library_fd = -1;
  if (!library)
    return environment;
  if (strpbrk(library, " :")) { /* which separate the preloads */
    *library_fd = open(library, O_RDONLY | O_CLOEXEC);
    g_free(library);
    library = g_strdup_printf("/proc/%d/fd/%d", (int)getpid(), *library_fd);
  }
  char *setting = g_strconcat(name, ":", secret, NULL);
  environment = g_environ_setenv(environment, XG_RECORDER_VARIABLE, setting, TRUE);
  environment = extend(environment, "LD_PRELOAD", "", library);
  /* gcc's AddressSanitizer otherwise refuses to start behind any preload. */
  environment = extend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", "");
  g_free(setting);
  g_free(library);
  return environment;
}

xg_error *xg_spawn(const char *const *command, char *const *environment, const sigset_t *mask,
                   const xg_streams *streams, pid_t *child) {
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
  const int cause =
      posix_spawnp(child, command[0], &actions, &attributes, (char *const *)command, environment);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (cause == ENOENT && !strchr(command[0], '/') && access(command[0], X_OK) == 0)
    return xg_fail("%s: no such program on PATH; did you mean ./%s?", command[0], command[0]);
  errno = cause;
  return cause ? xg_fail_errno("%s: cannot run it", command[0]) : NULL;
}

int xg_pass_on(int wait_status, const sigset_t *mask) {
  if (WIFEXITED(wait_status))
    return WEXITSTATUS(wait_status);
  /* Our own core file would replace the program's. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(WTERMSIG(wait_status), SIG_DFL);
  raise(WTERMSIG(wait_status));
  sigprocmask(SIG_SETMASK, mask, NULL);
  return 128 + WTERMSIG(wait_status);
}

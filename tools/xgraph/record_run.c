/* Running the traced program. */
#include "record.h"

#include "symbols/discover.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Basic mode's depth count never sheds the frames that an exception leaves, but it starts again at
 * every write of a thread's 1024 records. So it cannot reach this. */
#define UNFILTERED_BASIC "func_duration_threshold_us=0 max_stack_depth=65536"
/* A ring of 1 GiB, of which only the part in use takes memory. The number of buffers is always odd:
 * the runtime reads past the end of its list of them, and crashes if that ends with a page. */
#define UNFILTERED_FDR "func_duration_threshold_us=0 buffer_size=16384 buffer_max=65535"

/* The runtime cuts off the paths of its logs. */
enum { LONGEST_FOLDER = 100 };

/* The last setting wins: a flag of ours beats the user's variable, which beats our default. */
static char **merge_options(char **environment, const char *variable, const char *defaults,
                            GString *demands) {
  const char *own = g_environ_getenv(environment, variable);
  char *value = g_strconcat(defaults, " ", own ? own : "", demands->str, NULL);
  environment = g_environ_setenv(environment, variable, value, TRUE);
  g_free(value);
  g_string_free(demands, TRUE);
  return environment;
}

static GString *mode_demands(const record_settings *settings, bool fdr) {
  GString *demands = g_string_new(NULL);
  if (settings->min_microseconds)
    g_string_append_printf(demands, " func_duration_threshold_us=%" PRIu64,
                           settings->min_microseconds);
  if (settings->max_depth && !fdr)
    g_string_append_printf(demands, " max_stack_depth=%" PRIu64, settings->max_depth);
  if (settings->ring_bytes && fdr)
    g_string_append_printf(demands, " buffer_size=%d buffer_max=%" PRIu64, RECORD_BUFFER_BYTES,
                           (settings->ring_bytes / RECORD_BUFFER_BYTES) | 1);
  return demands;
}

static char **make_environment(const record_settings *settings, const char *folder, int folder_fd) {
  GString *demands = g_string_new(settings->fdr ? " xray_mode=xray-fdr" : " xray_mode=xray-basic");
  if (strlen(folder) <= LONGEST_FOLDER && !strchr(folder, '"'))
    g_string_append_printf(demands, " xray_logfile_base=\"%s/" XG_LOG_PREFIX "\"", folder);
  else
    g_string_append_printf(demands, " xray_logfile_base=/proc/%d/fd/%d/" XG_LOG_PREFIX,
                           (int)getpid(), folder_fd);
  char **environment =
      merge_options(g_get_environ(), "XRAY_OPTIONS", "patch_premain=true", demands);
  environment = merge_options(environment, "XRAY_BASIC_OPTIONS", UNFILTERED_BASIC,
                              mode_demands(settings, false));
  return merge_options(environment, "XRAY_FDR_OPTIONS", UNFILTERED_FDR,
                       mode_demands(settings, true));
}

static sigset_t held_signals(void) {
  static const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
    sigaddset(&set, numbers[i]);
  return set;
}

void record_hold_signals(sigset_t *mask) {
  sigset_t held = held_signals();
  sigprocmask(SIG_BLOCK, &held, mask);
  signal(SIGCHLD, SIG_DFL); /* if it were ignored, the exit status would be lost */
}

static bool must_forward(const siginfo_t *info, pid_t child) {
  /* A terminal sends these two to the program as well. */
  if (info->si_code == SI_KERNEL)
    return info->si_signo != SIGINT && info->si_signo != SIGQUIT;
  return info->si_signo != SIGCHLD && info->si_pid != child;
}

static xg_error *wait_for(pid_t child, int *wait_status) {
  sigset_t held = held_signals();
  pid_t ended;
  while ((ended = waitpid(child, wait_status, WNOHANG)) == 0) {
    siginfo_t info;
    if (sigwaitinfo(&held, &info) > 0 && must_forward(&info, child))
      kill(child, info.si_signo);
  }
  return ended < 0 ? xg_fail_errno("cannot wait for the program") : NULL;
}

static xg_error *fail_to_start(const char *program) {
  if (errno != ENOENT || strchr(program, '/') || access(program, X_OK) != 0)
    return xg_fail_errno("%s: cannot run it", program);
  return xg_fail("%s: no such program on PATH; did you mean ./%s?", program, program);
}

xg_error *record_run(const char *const *command, const record_settings *settings,
                     const char *folder, const sigset_t *mask, int *wait_status) {
  int folder_fd = open(folder, O_PATH | O_CLOEXEC);
  if (folder_fd < 0)
    return xg_fail_errno("%s: cannot open it", folder);
  char **environment = make_environment(settings, folder, folder_fd);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, mask);
  pid_t child;
  errno = posix_spawnp(&child, command[0], NULL, &attributes, (char *const *)command, environment);
  xg_error *error = errno ? fail_to_start(command[0]) : wait_for(child, wait_status);
  posix_spawnattr_destroy(&attributes);
  g_strfreev(environment);
  close(folder_fd);
  return error;
}

int record_pass_on(int wait_status, const sigset_t *mask) {
  if (WIFEXITED(wait_status))
    return WEXITSTATUS(wait_status);
  /* Our own core file would replace the program's. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(WTERMSIG(wait_status), SIG_DFL);
  raise(WTERMSIG(wait_status));
  sigprocmask(SIG_SETMASK, mask, NULL);
  return 128 + WTERMSIG(wait_status);
}

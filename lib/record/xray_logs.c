#include "record/xray_logs.h"

#include "plan/dataset.h"
#include "read/xray/header.h"
#include "record/channel.h"
#include "record/clock.h"
#include "support/scratch.h"
#include "symbols/discover.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Basic mode's depth count never sheds the frames that an exception leaves, but it starts again at
 * every write of a thread's 1024 records. So it cannot reach this. */
#define UNFILTERED_BASIC "func_duration_threshold_us=0 max_stack_depth=65536"
/* A ring of 1 GiB, of which only the part in use takes memory. The number of buffers is always odd:
 * the runtime reads past the end of its list of them, and crashes if that ends with a page. */
#define UNFILTERED_FDR "func_duration_threshold_us=0 buffer_size=16384 buffer_max=65535"

/* The runtime cuts off the paths of its logs. */
enum { LONGEST_FOLDER = 100, RATE_AT = 8, LAST_WRITE_BYTES = 1 << 16 };

/* The last setting wins: a flag of ours beats the user's variable, which beats our default. */
static void merge_options(char ***environment, const char *variable, const char *defaults,
                          GString *demands) {
  const char *own = g_environ_getenv(*environment, variable);
  char *value = g_strconcat(defaults, " ", own ? own : "", demands->str, NULL);
  *environment = g_environ_setenv(*environment, variable, value, TRUE);
  g_free(value);
  g_string_free(demands, TRUE);
}

static GString *mode_demands(const xg_record_settings *settings, bool fdr) {
  GString *demands = g_string_new(NULL);
  if (settings->min_nanoseconds)
    g_string_append_printf(demands, " func_duration_threshold_us=%" PRIu64,
                           settings->min_nanoseconds / 1000);
  if (settings->max_depth && !fdr)
    g_string_append_printf(demands, " max_stack_depth=%" PRIu64, settings->max_depth);
  if (settings->ring_bytes && fdr)
    g_string_append_printf(demands, " buffer_size=%d buffer_max=%" PRIu64, XG_XRAY_BUFFER_BYTES,
                           (settings->ring_bytes / XG_XRAY_BUFFER_BYTES) | 1);
  return demands;
}

static char *make_folder_in(const char *parent, int mode) {
  char *folder = parent ? g_build_filename(parent, ".xgraph-XXXXXX", NULL) : NULL;
  if (folder && (!g_mkdtemp(folder) || chmod(folder, (mode_t)mode) != 0))
    g_clear_pointer(&folder, g_free);
  return folder;
}

/* An FDR log is created at the end, when a server that root started may be another user. */
xg_error *xg_xray_logs_open(xg_xray_logs *logs, const xg_record_settings *settings,
                            const char *output, char ***environment) {
  const bool fdr = settings->mode == XG_MODE_FDR;
  char *parent = g_path_get_dirname(output), *absolute = realpath(parent, NULL);
  logs->outer = fdr && geteuid() == 0 ? make_folder_in("/var/tmp", 0711) : NULL;
  logs->folder = make_folder_in(logs->outer ? logs->outer : absolute, logs->outer ? 01733 : 0700);
  logs->fd = logs->folder ? open(logs->folder, O_PATH | O_CLOEXEC) : -1;
  xg_error *error = logs->fd < 0 ? xg_fail_errno("%s: cannot create a file there", output) : NULL;
  free(absolute);
  g_free(parent);
  if (error)
    return error;
  GString *demands = g_string_new(fdr ? " xray_mode=xray-fdr" : " xray_mode=xray-basic");
  if (strlen(logs->folder) <= LONGEST_FOLDER && !strchr(logs->folder, '"'))
    g_string_append_printf(demands, " xray_logfile_base=\"%s/" XG_LOG_PREFIX "\"", logs->folder);
  else
    g_string_append_printf(demands, " xray_logfile_base=/proc/%d/fd/%d/" XG_LOG_PREFIX,
                           (int)getpid(), logs->fd);
  merge_options(environment, "XRAY_OPTIONS", "patch_premain=true", demands);
  merge_options(environment, "XRAY_BASIC_OPTIONS", UNFILTERED_BASIC, mode_demands(settings, false));
  merge_options(environment, "XRAY_FDR_OPTIONS", UNFILTERED_FDR, mode_demands(settings, true));
  return NULL;
}

void xg_xray_logs_close(xg_xray_logs *logs) {
  if (logs->folder) {
    xg_empty_folder(logs->folder);
    rmdir(logs->folder);
    xg_close(&logs->fd);
  }
  if (logs->outer)
    rmdir(logs->outer);
  g_free(logs->folder);
  g_free(logs->outer);
  *logs = (xg_xray_logs){0};
}

static xg_error *take_first_process(void *process, const xg_piece *piece) {
  if (!piece->stretch_count)
    return NULL;
  *(uint32_t *)process = piece->stretches->process;
  return xg_fail("found");
}

static uint32_t process_of(FILE *log) {
  uint32_t process = 0;
  xg_input *input = NULL;
  xg_dataset *dataset = NULL;
  xg_error *error = xg_input_open_fd(fileno(log), "", &input);
  if (!error)
    error = xg_dataset_open_input(input, &(xg_load_options){.jobs = 1, .raw = true}, &dataset);
  if (!error && xg_dataset_has_calls(dataset))
    error = xg_dataset_visit_events(dataset, take_first_process, &process);
  xg_dataset_close(dataset);
  xg_error_free(error);
  return process;
}

/* After exec a process is another program, which the log's name may tell from the first. */
static const xg_program *program_of(const xg_host *host, uint32_t pid, const char *name) {
  const xg_program *found = NULL;
  for (guint i = 0; i < host->programs->len; i++) {
    const xg_program *each = host->programs->pdata[i];
    for (guint j = 0; j < each->pids->len; j++)
      if (g_array_index(each->pids, uint32_t, j) == pid &&
          !(found && strcmp(found->name, name) == 0 && strcmp(each->name, name) != 0))
        found = each;
  }
  return found;
}

/* For a program that could not greet us, being static or setuid. */
static GArray *guess_members(const xg_forecast *forecast, const char *name) {
  GArray *members = NULL;
  for (guint i = 0; i < forecast->programs->len && !members; i++) {
    xg_object *program = forecast->programs->pdata[i];
    if (strcmp(program->map->module, name) == 0)
      g_array_append_vals(members = xg_members_create(), &(xg_member){xg_object_ref(program), 0},
                          1);
  }
  for (guint i = 0; members && i < forecast->libraries->len; i++) {
    const xg_member *library = &g_array_index(forecast->libraries, xg_member, i);
    g_array_append_vals(members, &(xg_member){xg_object_ref(library->object), library->id_base}, 1);
  }
  return members;
}

/* The runtime states the processor's highest clock rate, which is not the counter's. */
static void correct_rate(FILE *log) {
  uint64_t rate;
  if (xg_ticks() && pread(fileno(log), &rate, sizeof rate, RATE_AT) == sizeof rate &&
      rate != XG_NANOSECONDS) {
    rate = (uint64_t)llround(xg_ticks_per_second());
    fseek(log, RATE_AT, SEEK_SET);
    fwrite(&rate, sizeof rate, 1, log);
    fflush(log);
  }
}

static xg_error *add_take(const char *path, const xg_host *host, const xg_forecast *forecast,
                          xg_take *take) {
  xg_error *error = xg_staged_adopt(path, host->output, &take->trace);
  if (error)
    return error;
  correct_rate(take->trace.file);
  const xg_program *program = program_of(host, process_of(take->trace.file), take->program);
  take->members =
      program ? g_array_ref(program->functions.members) : guess_members(forecast, take->program);
  if (program) {
    g_free(take->program);
    take->program = g_strdup(program->name);
  }
  take->recording = (xg_recording){.min_duration_ns = host->settings->min_nanoseconds,
                                   .max_depth = host->settings->max_depth};
  return NULL;
}

/* The runtime says nothing when it cannot write. */
static xg_error *check_room(const xg_xray_logs *logs, const char *output) {
  char *path = g_build_filename(logs->folder, "room", NULL), *zeros = g_malloc0(LAST_WRITE_BYTES);
  int fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  errno = fd < 0 ? errno : ENOSPC;
  bool full = (fd < 0 || write(fd, zeros, LAST_WRITE_BYTES) != LAST_WRITE_BYTES) &&
              (errno == ENOSPC || errno == EDQUOT);
  xg_error *error =
      full ? xg_fail_errno("%s: calls were lost, so it was not written", output) : NULL;
  xg_close(&fd);
  unlink(path);
  g_free(zeros);
  g_free(path);
  return error;
}

xg_error *xg_xray_logs_collect(xg_xray_logs *logs, const xg_host *host, const xg_forecast *forecast,
                               GArray *takes) {
  GPtrArray *paths = xg_list_folder(logs->folder);
  struct rlimit largest = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &largest);
  xg_error *error = check_room(logs, host->output);
  for (guint i = 0; i < paths->len && !error; i++) {
    struct stat file;
    xg_take take = {.program = xg_program_of_log(paths->pdata[i])};
    if (take.program && lstat(paths->pdata[i], &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_nlink == 1 && file.st_size > XG_XRAY_HEADER_BYTES) {
      take.size = (uint64_t)file.st_size;
      error =
          take.size < largest.rlim_cur
              ? add_take(paths->pdata[i], host, forecast, &take)
              : xg_fail("%s: cannot write it: it reached the limit on a file's size", host->output);
      g_array_append_val(takes, take);
    } else {
      logs->empty++;
      g_free(take.program);
    }
  }
  g_ptr_array_unref(paths);
  return error;
}

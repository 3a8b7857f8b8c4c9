#include "record/xray_runtime/folder.h"

#include "record/output/publish.h"
#include "support/scratch.h"
#include "symbols/discover.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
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

/* It is found under the name of an unfinished trace, in case we are killed. An FDR log is created
 * at the end, when a server that root started may be another user. */
static void make_folder(xg_xray_logs *logs, bool fdr, const char *output) {
  char *here = g_path_is_absolute(output) ? NULL : g_get_current_dir();
  char *absolute = g_build_filename(here ? here : "/", output, NULL);
  char *part = xg_part_name(absolute, 0);
  logs->outer = fdr && geteuid() == 0 ? make_folder_in("/var/tmp", 0711) : NULL;
  logs->folder = logs->outer ? make_folder_in(logs->outer, 01733) : NULL;
  if (logs->folder && symlink(logs->folder, part) == 0)
    logs->link = g_steal_pointer(&part);
  if (!logs->folder && mkdir(part, 0700) == 0)
    logs->folder = g_steal_pointer(&part);
  logs->fd = logs->folder ? open(logs->folder, O_RDONLY | O_CLOEXEC) : -1;
  if (logs->fd >= 0)
    flock(logs->fd, LOCK_SH | LOCK_NB);
  g_free(part);
  g_free(absolute);
  g_free(here);
}

xg_error *xg_xray_logs_open(xg_xray_logs *logs, const xg_record_settings *settings,
                            const char *output, char ***environment) {
  const bool fdr = settings->mode == XG_MODE_FDR;
  make_folder(logs, fdr, output);
  if (logs->fd < 0)
    return xg_fail_errno("%s: cannot create a file there", output);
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
  if (logs->link)
    unlink(logs->link);
  g_free(logs->link);
  g_free(logs->folder);
  g_free(logs->outer);
  *logs = (xg_xray_logs){0};
}

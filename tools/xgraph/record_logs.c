/* From the logs that the runtime wrote to traces with names. Logs are written in a folder of their
 * own, so that nothing replaces an earlier trace before it is complete. */
#include "record.h"

#include "read/xray/header.h"
#include "support/containers/array.h"
#include "symbols/discover.h"
#include "write/names/saved_names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

xg_error *record_make_folder(const char *output, char **folder) {
  char *parent = g_path_get_dirname(output), *absolute = realpath(parent, NULL);
  *folder = absolute ? g_build_filename(absolute, ".xgraph-XXXXXX", NULL) : NULL;
  xg_error *error = NULL;
  if (!*folder || !g_mkdtemp(*folder)) {
    error = xg_fail_errno("%s: cannot create a file there", output);
    g_clear_pointer(folder, g_free);
  }
  free(absolute);
  g_free(parent);
  return error;
}

static GPtrArray *list_files(const char *folder) {
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  GDir *listing = g_dir_open(folder, 0, NULL);
  for (const char *name; listing && (name = g_dir_read_name(listing));)
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
  g_clear_pointer(&listing, g_dir_close);
  return paths;
}

void record_remove_folder(const char *folder) {
  GPtrArray *paths = list_files(folder);
  for (guint i = 0; i < paths->len; i++)
    unlink(paths->pdata[i]);
  g_ptr_array_unref(paths);
  rmdir(folder);
}

static void clear_log(void *item) {
  record_log *log = item;
  g_free(log->path);
  g_free(log->program);
}

static int compare_logs(const void *left, const void *right) {
  const record_log *a = left, *b = right;
  if (a->of_command != b->of_command)
    return XG_COMPARE(b->of_command, a->of_command);
  return a->size != b->size ? XG_COMPARE(b->size, a->size) : strcmp(a->path, b->path);
}

GArray *record_list_logs(const char *folder, const char *command, size_t *empty) {
  GArray *logs = g_array_new(FALSE, FALSE, sizeof(record_log));
  g_array_set_clear_func(logs, clear_log);
  GPtrArray *paths = list_files(folder);
  char *command_name = g_path_get_basename(command);
  *empty = 0;
  for (guint i = 0; i < paths->len; i++) {
    struct stat status;
    char *program = xg_program_of_log(paths->pdata[i]);
    if (program && stat(paths->pdata[i], &status) == 0 && status.st_size > XG_XRAY_HEADER_BYTES) {
      record_log log = {g_strdup(paths->pdata[i]), program, (uint64_t)status.st_size,
                        strcmp(program, command_name) == 0};
      g_array_append_val(logs, log);
    } else {
      ++*empty;
      g_free(program);
    }
  }
  g_array_sort(logs, compare_logs);
  g_free(command_name);
  g_ptr_array_unref(paths);
  return logs;
}

typedef struct {
  xg_symbols *symbols;
  xg_index called;
  xg_fingerprint trace;
} saving;

static xg_error *add_called(void *context, const xg_piece *piece) {
  xg_index *called = context;
  for (const xg_event *event = piece->events; event < piece->events + piece->event_count; event++)
    if (event->kind <= XG_ENTER_WITH_ARGUMENT && !xg_index_find(called, event->id) &&
        !xg_index_add(called, event->id, true))
      return xg_fail_memory();
  return NULL;
}

static xg_error *list_called(const char *trace, xg_index *called) {
  xg_dataset *dataset = NULL;
  xg_load_options options = {0};
  xg_error *error = xg_dataset_open(&trace, 1, &options, &dataset);
  if (!error && xg_dataset_has_calls(dataset))
    error = xg_dataset_visit_events(dataset, add_called, called);
  xg_dataset_close(dataset);
  return error;
}

static xg_error *write_names(void *context, FILE *out) {
  saving *job = context;
  xg_write_saved_names(job->symbols, &job->called, &job->trace, out);
  return NULL;
}

static xg_error *save_names(xg_symbols *symbols, const char *trace, const char *path) {
  saving job = {.symbols = symbols};
  /* Reading the trace will report any damage, which here only costs source lines. */
  xg_error_free(list_called(trace, &job.called));
  xg_error *error = xg_fingerprint_trace(trace, XG_FINGERPRINT_BYTES, &job.trace);
  if (!error)
    error = cli_write_file(path, write_names, &job);
  xg_index_clear(&job.called);
  return error;
}

/* The runtime makes its logs readable by their owner alone. */
static mode_t mode_for(const char *output) {
  struct stat old;
  if (stat(output, &old) == 0)
    return old.st_mode & 0777;
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

xg_error *record_keep_log(const record_log *log, xg_symbols *symbols, const char *output,
                          xg_notes *notes) {
  chmod(log->path, mode_for(output));
  if (rename(log->path, output) != 0)
    return xg_fail_errno("%s: cannot replace it", output);
  char *names = g_strconcat(output, XG_NAMES_SUFFIX, NULL);
  unlink(names);
  xg_error *error = symbols ? save_names(symbols, output, names) : NULL;
  if (!symbols) {
    xg_note(notes, "no names were saved for %s, which was not found; name it with -m PATH/%s",
            log->program, log->program);
  }
  g_free(names);
  return error;
}

xg_error *record_set_aside(const char *output, xg_notes *notes) {
  char *old = g_strconcat(output, ".old", NULL);
  char *names = g_strconcat(output, XG_NAMES_SUFFIX, NULL);
  char *old_names = g_strconcat(old, XG_NAMES_SUFFIX, NULL);
  xg_error *error = NULL;
  if (rename(output, old) == 0) {
    if (rename(names, old_names) != 0)
      unlink(old_names);
    xg_note(notes, "the program failed, so the earlier trace was kept as %s", old);
  } else if (errno != ENOENT) {
    error = xg_fail_errno("%s: cannot move the earlier trace there", old);
  }
  g_free(old_names);
  g_free(names);
  g_free(old);
  return error;
}

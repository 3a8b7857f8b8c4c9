#include "record/output/publish.h"

#include "record/output/names.h"
#include "record/tracee/process.h"
#include "support/containers/array.h"
#include "support/scratch.h"
#include "support/text/units.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PART_SUFFIX ".part"

static void remove_names(const char *trace) {
  char *names = xg_names_path(trace);
  unlink(names);
  g_free(names);
}

/* The pid tells whether its writer is alive, and so does the lock on another host. */
char *xg_part_name(const char *output, uint32_t number) {
  for (;; number++) {
    char *name = g_strdup_printf("%s.%d-%u" PART_SUFFIX, output, (int)getpid(), number);
    if (lstat(name, &(struct stat){0}) != 0)
      return name;
    g_free(name);
  }
}

xg_error *xg_open_part(const char *output, uint32_t number, xg_staged *part) {
  char *name = xg_part_name(output, number);
  xg_error *error = xg_staged_open_as(output, name, part);
  g_free(name);
  if (!error)
    flock(fileno(part->file), LOCK_SH | LOCK_NB);
  return error;
}

void xg_close_part(xg_staged *part) {
  if (part->temporary && g_str_has_suffix(part->temporary, PART_SUFFIX))
    remove_names(part->temporary);
  xg_staged_close(part);
}

void xg_note_abandoned_parts(const char *output, xg_notes *notes) {
  char *folder = g_path_get_dirname(output), *name = g_path_get_basename(output);
  char *prefix = g_strconcat(folder, "/", name, ".", NULL);
  GPtrArray *paths = xg_list_folder(folder);
  for (guint i = 0; i < paths->len; i++) {
    const char *path = paths->pdata[i];
    int fd = g_str_has_prefix(path, prefix) && g_str_has_suffix(path, PART_SUFFIX)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    const pid_t writer = fd < 0 ? 0 : (pid_t)strtol(path + strlen(prefix), NULL, 10);
    if (writer > 0 && xg_parent_of(writer) < 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
      xg_note(notes, "%s %s of a record that was killed; open it, or delete it", path,
              g_file_test(path, G_FILE_TEST_IS_DIR) ? "holds the trace" : "is the trace");
    xg_close(&fd);
  }
  g_ptr_array_unref(paths);
  g_free(prefix);
  g_free(name);
  g_free(folder);
}

static void clear_trace(void *item) {
  xg_finished_trace *trace = item;
  xg_close_part(&trace->file);
  g_clear_pointer(&trace->members, g_array_unref);
  xg_index_clear(&trace->called);
  xg_index_clear(&trace->sampled);
  xg_recording_clear(&trace->recording);
  g_free(trace->program);
}

void xg_traces_begin(xg_traces *traces, const char *output) {
  *traces = (xg_traces){.list = g_array_new(FALSE, FALSE, sizeof(xg_finished_trace))};
  g_array_set_clear_func(traces->list, clear_trace);
  clock_gettime(CLOCK_REALTIME, &traces->began);
  lstat(output, &traces->earlier);
}

void xg_traces_clear(xg_traces *traces) {
  g_clear_pointer(&traces->list, g_array_unref);
}

void xg_traces_add(xg_traces *traces, const xg_finished_trace *trace) {
  for (guint i = 0; i < traces->list->len; i++) {
    xg_finished_trace *earlier = xg_trace_at(traces, i);
    if (earlier->pid == trace->pid && earlier->may_be_wrapper &&
        (earlier->is_system || !trace->is_system))
      earlier->rank = earlier->is_system ? XG_IDLE_SHELL : XG_SYSTEM_PROGRAM;
  }
  guint rival = 0;
  while (rival < traces->list->len && xg_trace_at(traces, rival)->rank != XG_BRIEF_PROGRAM)
    rival++;
  const guint added = g_array_append_vals(traces->list, trace, 1)->len - 1;
  if (trace->rank != XG_BRIEF_PROGRAM || rival == added)
    return;
  g_array_remove_index(traces->list,
                       xg_trace_at(traces, rival)->size < trace->size ? rival : added);
  traces->dropped++;
}

void xg_traces_drop_incidental(xg_traces *traces, bool went_wrong, xg_notes *notes) {
  xg_rank best = went_wrong ? XG_SYSTEM_PROGRAM : XG_IDLE_SHELL;
  for (guint i = 0; i < traces->list->len; i++)
    best = MAX(best, xg_trace_at(traces, i)->rank);
  for (guint i = traces->list->len; i-- > 0;) {
    const xg_rank rank = xg_trace_at(traces, i)->rank;
    if (rank >= XG_SYSTEM_PROGRAM || rank == best)
      continue;
    traces->dropped += rank == XG_BRIEF_PROGRAM;
    g_array_remove_index(traces->list, i);
  }
  if (traces->dropped)
    xg_note(notes, "%s that ran briefly got no trace",
            xg_human_counted(traces->dropped, "system tool").text);
}

void xg_traces_release_files(xg_traces *traces) {
  for (guint i = 0; i < traces->list->len; i++)
    xg_staged_release(&xg_trace_at(traces, i)->file);
}

/* Whether `record` wrote it. */
static bool is_recorded(const char *trace, xg_saved_trace *about) {
  char *names = xg_names_path(trace);
  xg_symbols *symbols = xg_symbols_create();
  xg_error *error = xg_read_names_of(trace, names, symbols, about);
  const bool recorded = !error;
  xg_error_free(error);
  xg_symbols_unref(symbols);
  g_free(names);
  return recorded;
}

static bool exists(const char *path) {
  return lstat(path, &(struct stat){0}) == 0;
}

xg_error *xg_traces_check(const char *output) {
  char *names = xg_names_path(output);
  xg_input *old = NULL;
  xg_error *error = xg_staged_check(output);
  if (!error)
    error = xg_staged_check(names);
  const bool protecting = xg_protect_inputs(false);
  if (!error && exists(names))
    xg_error_free(xg_input_open(names, &old));
  xg_protect_inputs(protecting);
  if (old && !xg_is_saved_names(old))
    error =
        xg_fail("%s is in the way of the trace's names; move it, or give -o another name", names);
  xg_input_close(old);
  g_free(names);
  return error;
}

/* trace.2.xray, and so on. */
static char *numbered(const char *output, unsigned number) {
  const char *dot = strrchr(output, '.');
  if (!dot || dot == output || strchr(dot, '/'))
    dot = strchr(output, '\0');
  return g_strdup_printf("%.*s.%u%s", (int)(dot - output), output, number, dot);
}

static int compare_times(struct timespec a, struct timespec b) {
  return a.tv_sec != b.tv_sec ? XG_COMPARE(a.tv_sec, b.tv_sec) : XG_COMPARE(a.tv_nsec, b.tv_nsec);
}

/* Several runs may have been started with one output, as by mpirun. */
static bool was_written_meanwhile(const xg_traces *traces, const char *output) {
  struct stat now;
  return lstat(output, &now) == 0 &&
         (now.st_ino != traces->earlier.st_ino ||
          compare_times(now.st_mtim, traces->earlier.st_mtim) != 0) &&
         is_recorded(output, &(xg_saved_trace){0});
}

/* The user did not name these files, so only what an earlier run left there is replaced. */
static char *next_free_name(const xg_traces *traces, const char *output, unsigned *number) {
  for (;;) {
    char *path = numbered(output, ++*number), *names = xg_names_path(path);
    xg_saved_trace about;
    struct stat file;
    const bool usable = lstat(path, &file) == 0 ? compare_times(file.st_ctim, traces->began) < 0 &&
                                                      is_recorded(path, &about) && about.unnamed
                                                : !exists(names);
    g_free(names);
    if (usable)
      return path;
    g_free(path);
  }
}

/* The trace of a failed run never displaces that of a good one. */
static char *name_for_old(const char *trace) {
  xg_saved_trace about = {0}, older;
  const bool failed = is_recorded(trace, &about) && about.failed;
  char *old = g_strconcat(trace, ".old", NULL);
  for (unsigned number = 2; exists(old) && (!is_recorded(old, &older) || (failed && !older.failed));
       number++) {
    g_free(old);
    old = g_strdup_printf("%s.old.%u", trace, number);
  }
  return old;
}

static xg_error *set_aside(const char *trace, const char *why, xg_notes *notes) {
  if (!exists(trace))
    return NULL;
  char *old = name_for_old(trace), *names = xg_names_path(trace), *old_names = xg_names_path(old);
  const bool replaces = exists(old);
  xg_error *error = xg_traces_check(old);
  if (!error && rename(trace, old) != 0)
    error = xg_fail_errno("%s: cannot move the earlier trace there", old);
  if (!error && rename(names, old_names) != 0)
    unlink(old_names);
  if (!error)
    xg_note(notes, "%s, so the earlier trace was kept as %s%s", why, old,
            replaces ? ", in place of the one before it" : "");
  g_free(old_names);
  g_free(names);
  g_free(old);
  return error;
}

static bool is_listed(const void *called, uint32_t id) {
  return xg_index_find(called, id);
}

/* The slow part comes first, while the names that the trace has so far are still valid. */
static xg_error *prepare(xg_finished_trace *trace, const char *path) {
  char *part = g_strdup(trace->file.temporary);
  xg_error *error = xg_staged_reopen(&trace->file, path);
  if (part && g_strcmp0(part, trace->file.temporary) != 0)
    remove_names(part);
  g_free(part);
  if (!error)
    error = xg_staged_finish(&trace->file, path);
  if (error || !trace->members)
    return error;
  if (!trace->called.count)
    xg_list_mentioned(trace->file.file, &trace->called, &trace->sampled);
  xg_look_up_lines(trace->members, is_listed, &trace->called, G_MAXINT64);
  return NULL;
}

/* A trace without names is better than none. */
static void stage_names(xg_finished_trace *trace, const char *path, xg_saved_trace about,
                        xg_staged *names, xg_notes *notes) {
  if (trace->file.temporary)
    remove_names(trace->file.temporary);
  const xg_names_source source = {trace->program, trace->members, &trace->called, &trace->recording,
                                  &trace->sampled};
  xg_error *error = trace->members ? xg_stage_names(trace->file.file, path, &source, about, names)
                                   : xg_fail("it was not found");
  if (error) {
    xg_note(notes, "no names were saved for %s: %s; name it with -m PATH/%s", trace->program,
            xg_error_message(error), trace->program);
    xg_staged_close(names);
  }
  xg_error_free(error);
}

static xg_error *commit(xg_finished_trace *trace, const char *path, xg_saved_trace about,
                        xg_notes *notes) {
  xg_staged names = {0};
  xg_error *error = prepare(trace, path);
  if (!error && about.failed)
    error = set_aside(path, trace->cut ? "the trace is cut" : "the program failed", notes);
  if (error)
    return error;
  if (!trace->has_rate)
    xg_fdr_correct_rate(trace->file.file);
  fflush(trace->file.file);
  stage_names(trace, path, about, &names, notes);
  trace->file.hurried = true;
  char *names_path = xg_names_path(path);
  if (!(error = xg_staged_commit(&trace->file, path)))
    xg_close_part(&trace->file);
  if (!error && names.file)
    error = xg_staged_commit(&names, names_path);
  else if (!error)
    unlink(names_path);
  xg_staged_close(&names);
  g_free(names_path);
  return error;
}

static int compare_traces(const void *left, const void *right) {
  const xg_finished_trace *a = left, *b = right;
  return a->rank != b->rank ? XG_COMPARE(b->rank, a->rank) : XG_COMPARE(b->size, a->size);
}

static void note_strangers(GPtrArray *written, const char *output, unsigned last_number,
                           xg_notes *notes) {
  for (unsigned number = 2; number <= last_number + 1; number++) {
    char *path = numbered(output, number);
    if (exists(path) && !g_ptr_array_find_with_equal_func(written, path, g_str_equal, NULL))
      xg_note(notes, "%s is not of this run, so keep it out of wildcards, or delete it", path);
    g_free(path);
  }
}

static xg_error *commit_all(xg_traces *traces, const char *output, bool failed, GPtrArray *written,
                            xg_notes *notes) {
  const bool taken = was_written_meanwhile(traces, output);
  if (taken)
    xg_note(notes, "another run has written %s meanwhile, so it stays", output);
  unsigned number = 1;
  xg_error *error = xg_traces_check(output);
  for (guint i = 0; i < traces->list->len && !error; i++) {
    xg_finished_trace *trace = xg_trace_at(traces, i);
    const xg_saved_trace about = {.failed = failed || trace->cut, .unnamed = taken || i > 0};
    char *path = about.unnamed ? next_free_name(traces, output, &number) : g_strdup(output);
    if (!(error = commit(trace, path, about, notes)))
      g_ptr_array_add(written, g_steal_pointer(&path));
    g_free(path);
  }
  if (!error && !taken)
    note_strangers(written, output, number, notes);
  return error;
}

/* What could not be given its name stays under the one that it has. */
static void leave_parts(xg_traces *traces, xg_notes *notes) {
  for (guint i = 0; i < traces->list->len; i++) {
    xg_finished_trace *trace = xg_trace_at(traces, i);
    if (!trace->file.temporary || !exists(trace->file.temporary))
      continue;
    xg_note(notes, "the trace of %s stays at %s", trace->program, trace->file.temporary);
    g_clear_pointer(&trace->file.temporary, g_free);
  }
}

xg_error *xg_traces_publish(xg_traces *traces, const char *output, bool failed, GPtrArray *written,
                            xg_notes *notes) {
  const bool protecting = xg_protect_inputs(false); /* we look at what we are about to replace */
  g_array_sort(traces->list, compare_traces);
  xg_output_lock lock = xg_output_take_lock(output);
  xg_error *error = commit_all(traces, output, failed, written, notes);
  xg_output_release_lock(&lock);
  if (error)
    leave_parts(traces, notes);
  xg_protect_inputs(protecting);
  return error;
}

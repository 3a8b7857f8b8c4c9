#include "record/notices.h"

#include "record/channel.h"
#include "record/tracee/process.h"

#include <fcntl.h>
#include <string.h>

#define NOT_ANNOUNCED "was loaded without the C library's usual start-up code"

/* A notice that is being answered. */
typedef struct {
  xg_notices *notices;
  const xg_notice *notice;
  xg_tracee tracee;
  GArray *mappings; /* as they were when it came */
  const xg_mapping *of_program;
  uint32_t program;
} request;

static void note_error(const xg_notices *notices, xg_error *error) {
  if (error)
    xg_note(notices->run->notes, "not traced: %s", xg_error_message(error));
  xg_error_free(error);
}

/* NULL unless it is instrumented. */
static xg_object *find_object(const request *asked, const xg_mapping *code) {
  xg_object *object = NULL;
  if (code && code->executable)
    note_error(asked->notices,
               xg_object_cache_find(&asked->notices->run->objects, code, asked->tracee.pid,
                                    xg_mapping_is_same_file(code, asked->of_program), &object));
  return object;
}

static void remember(xg_notices *notices, const xg_object *object, bool arrived) {
  if (!notices->arrived)
    notices->arrived = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  if (arrived || !g_hash_table_contains(notices->arrived, object->path))
    g_hash_table_insert(notices->arrived, g_strdup(object->path), GINT_TO_POINTER(arrived));
}

static void hand_over(request *asked, const xg_mapping *code) {
  xg_notices *notices = asked->notices;
  xg_object *object = find_object(asked, code);
  if (!object)
    return;
  remember(notices, object, true);
  char *name = g_path_get_basename(asked->of_program ? asked->of_program->path : "?");
  const xg_arrival arrival = {.tracee = &asked->tracee,
                              .notice = asked->notice,
                              .program =
                                  asked->program ? asked->program : notices->run->program_count + 1,
                              .program_name = name,
                              .object = xg_object_ref(object),
                              .code = code,
                              .is_program = xg_mapping_is_same_file(code, asked->of_program)};
  xg_error *error =
      asked->program ? NULL : notices->backend->begin_program(notices->state, &arrival);
  if (!error && !asked->program)
    asked->program = ++notices->run->program_count;
  if (!error)
    error = notices->backend->add_object(notices->state, &arrival);
  notices->run->refused |= error != NULL;
  note_error(notices, xg_error_wrap(error, "%s", object->path));
  xg_object_unref(object);
  g_free(name);
}

/* The program comes first. The loader maps the others downwards. */
static void on_started(request *asked) {
  for (int of_program = 1; of_program >= 0; of_program--) {
    for (guint i = asked->mappings->len; i-- > 0;) {
      const xg_mapping *each = &g_array_index(asked->mappings, xg_mapping, i);
      if (xg_mapping_is_same_file(each, asked->of_program) == of_program)
        hand_over(asked, each);
    }
  }
}

static void on_loaded(request *asked) {
  hand_over(asked, xg_mapping_at(asked->mappings, asked->notice->in_object));
}

/* Its code may be running, so it is too late to patch it. Another thread may still be loading it,
 * so unless it cannot announce itself, we wait for the end to say that it did not. */
static void on_opened(request *asked) {
  xg_notices *notices = asked->notices;
  XG_EACH_MAPPING(each, asked->mappings) {
    const xg_object *object = find_object(asked, each);
    if (!object)
      continue;
    remember(notices, object, false);
    if (!g_hash_table_lookup(notices->arrived, object->path) &&
        !xg_object_has_dynamic_symbol(object, "__gmon_start__"))
      xg_note(notices->run->notes, "not traced: %s " NOT_ANNOUNCED, object->path);
  }
}

/* The runtime cannot see a filter that comes by a `syscall` instruction, so it must expect one from
 * the moment that such code is there. A process that is already traced has only the new object. */
static void foresee_seccomp(const request *asked) {
  const xg_notice *notice = asked->notice;
  const xg_mapping *only = notice->program && notice->kind == XG_NOTICE_LOADED
                               ? xg_mapping_at(asked->mappings, notice->in_object)
                               : NULL;
  XG_EACH_MAPPING(each, asked->mappings) {
    if (each->executable && (!only || each == only) &&
        xg_object_cache_calls_seccomp(&asked->notices->run->objects, each, asked->tracee.pid,
                                      xg_mapping_is_same_file(each, asked->of_program))) {
      xg_note(
          asked->notices->run->notes,
          "%s has code that installs a seccomp filter, so one is assumed from when it is loaded",
          each->path);
      xg_tracee_confine(&asked->tracee);
      return;
    }
  }
}

static void answer_waiting(xg_notices *notices, int connection, const xg_notice *notice, int maps,
                           void (*answer)(request *asked)) {
  request asked = {.notices = notices, .notice = notice, .program = notice->program};
  xg_tracee_open(&asked.tracee, connection, notice, maps);
  asked.mappings = g_array_ref(asked.tracee.mappings);
  asked.of_program = xg_mapping_at(asked.mappings, notice->in_program);
  if (!asked.mappings->len)
    xg_note(notices->run->notes, "not traced: process %d, whose /proc/PID/maps cannot be read",
            asked.tracee.pid);
  answer(&asked);
  if (asked.program)
    foresee_seccomp(&asked);
  g_array_unref(asked.mappings);
  xg_tracee_close(&asked.tracee);
}

/* A name without a slash may have been looked up in PATH. */
static int open_program(int folder, const char *name) {
  char *path = strchr(name, '/') ? NULL : g_find_program_in_path(name);
  struct stat file;
  const bool regular = fstatat(folder, path ? path : name, &file, 0) == 0 && S_ISREG(file.st_mode);
  const int fd = regular ? openat(folder, path ? path : name, O_RDONLY | O_CLOEXEC) : -1;
  g_free(path);
  return fd;
}

static void set_escape(xg_notices *notices, char *how) {
  g_free(notices->escape);
  notices->escape = how;
}

static void on_exec(xg_notices *notices, const xg_notice *notice, int folder) {
  int fd = open_program(folder, notice->path);
  const bool bare = notice->kind == XG_NOTICE_BARE_EXEC;
  const char *why = bare ? "was started without LD_PRELOAD or " XG_RECORDER_VARIABLE
                           " in its environment"
                    : fd < 0 ? NULL
                             : xg_why_no_preloading(fd);
  if (fd >= 0 && why && xg_file_is_instrumented(fd)) {
    xg_note(notices->run->notes, "not traced: %s %s", notice->path, why);
    notices->run->refused = true;
  } else if (fd >= 0 && bare) {
    set_escape(notices, g_strdup_printf("%s %s", notice->path, why));
  }
  xg_close(&fd);
}

static void on_dlmopen(const xg_notices *notices, const xg_notice *notice, int folder) {
  int fd = strchr(notice->path, '/') ? open_program(folder, notice->path) : -1;
  if (fd < 0 ? notice->program != 0 : xg_file_is_instrumented(fd))
    xg_note(notices->run->notes,
            "not traced: %s was loaded by dlmopen, out of the recorder's reach", notice->path);
  xg_close(&fd);
}

static void on_confinement(xg_notices *notices, const xg_notice *notice, pid_t pid) {
  const bool seccomp = notice->kind == XG_NOTICE_SECCOMP;
  char *name = xg_process_name(pid);
  set_escape(notices, g_strdup_printf("%s %s, so the programs that it starts are not traced", name,
                                      seccomp ? "confines itself with seccomp"
                                              : "enters new user and network namespaces"));
  /* A traced program's own limits are told with its trace. */
  if (!seccomp || !notice->program)
    xg_note(notices->run->notes, "%s", notices->escape);
  g_free(name);
}

void xg_notices_answer(xg_notices *notices, int connection, xg_notice *notice, int file) {
  static void (*const waiting[])(request *) = {[XG_NOTICE_STARTED] = on_started,
                                               [XG_NOTICE_LOADED] = on_loaded,
                                               [XG_NOTICE_OPENED] = on_opened};
  /* XRay's runtime records even where ours is not loaded. */
  const bool ours = notices->run->settings->mode == XG_MODE_FAST;
  notice->path[sizeof notice->path - 1] = '\0';
  if (notice->kind < G_N_ELEMENTS(waiting))
    answer_waiting(notices, connection, notice, g_steal_fd(&file), waiting[notice->kind]);
  else if (notice->kind == XG_NOTICE_DLMOPEN)
    on_dlmopen(notices, notice, file);
  else if (ours && (notice->kind == XG_NOTICE_EXEC || notice->kind == XG_NOTICE_BARE_EXEC))
    on_exec(notices, notice, file);
  else if (ours)
    on_confinement(notices, notice, xg_channel_peer(connection).pid);
  xg_close(&file);
}

static void note_unannounced(void *path, void *arrived, void *notes) {
  if (!arrived)
    xg_note(notes, "not traced: %s " NOT_ANNOUNCED, (const char *)path);
}

void xg_notices_end(xg_notices *notices) {
  if (notices->arrived)
    g_hash_table_foreach(notices->arrived, note_unannounced, notices->run->notes);
  g_clear_pointer(&notices->arrived, g_hash_table_unref);
  g_clear_pointer(&notices->escape, g_free);
}

#include "record/notices.h"

#include "record/channel.h"
#include "record/ptrace/follow.h"
#include "record/tracee/kinds.h"
#include "record/tracee/process.h"

#include <fcntl.h>
#include <string.h>

#define NOT_ANNOUNCED "was loaded without the C library's usual start-up code"

/* A notice that is being answered. */
typedef struct {
  xg_notices *notices;
  const xg_notice *notice;
  xg_tracee *tracee;
  GArray *mappings; /* as they were when it came */
  const xg_mapping *of_program;
  uint32_t program;
  char *program_name;
  bool patches_plain;   /* and not only the objects that have sleds */
  GPtrArray *importers; /* for the next arrival */
} request;

static void note_error(const xg_notices *notices, xg_error *error) {
  if (error)
    xg_note(notices->run->notes, "not traced: %s", xg_error_message(error));
  xg_error_free(error);
}

static bool is_of_program(const request *asked, const xg_mapping *code) {
  return xg_mapping_is_same_file(code, asked->of_program);
}

static bool is_code(const xg_mapping *mapping) {
  return mapping && mapping->executable && *mapping->path == '/' &&
         !(xg_mapping_is_memory_file(mapping) && strstr(mapping->path, "xgraph-")) &&
         !xg_is_loader(mapping->path) && !strstr(mapping->path, "/" XG_RUNTIME_LIBRARY);
}

/* NULL unless it is to be traced. */
static xg_object *find_object(const request *asked, const xg_mapping *code) {
  xg_notices *notices = asked->notices;
  xg_object *object = NULL;
  if (is_code(code))
    note_error(notices, xg_object_cache_find(&notices->run->objects, code, asked->tracee->pid,
                                             is_of_program(asked, code), &object));
  if (!object && is_code(code) && xg_is_glibc(code->path))
    xg_note(notices->run->notes,
            "not traced: %s cannot be read, so no wait has a holder; restart the process, or ask "
            "as root",
            code->path);
  if (!object || object->map->sled_count)
    return object;
  const char *why = asked->patches_plain ? object->left_alone : NULL;
  if (why)
    xg_note(notices->run->notes, "not traced: %s %s", object->path, why);
  notices->run->refused |= why != NULL;
  return asked->patches_plain && !why ? object : NULL;
}

static bool is_library(const request *asked, const xg_mapping *code) {
  return !is_of_program(asked, code) && xg_is_system_library(code->path, asked->program_name);
}

/* Whether only the calls into it are traced. */
static bool is_opaque(const request *asked, const xg_mapping *code) {
  const xg_pattern *inside = asked->notices->run->settings->library;
  return is_code(code) && is_library(asked, code) &&
         !(inside && xg_pattern_matches(inside, strrchr(code->path, '/') + 1));
}

/* That of the opaque libraries near one of them. */
static GArray *list_library_code(const request *asked, const xg_mapping *near) {
  const uint64_t reach = 1 << 29;
  GArray *ranges = g_array_new(FALSE, FALSE, sizeof(xg_library_code));
  XG_EACH_MAPPING(each, asked->mappings) {
    const xg_library_code code = {each->start, each->end,
                                  each->executable && xg_is_loader(each->path)};
    g_array_append_vals(ranges, &code,
                        each->start - near->start + reach < 2 * reach &&
                            (code.is_loader || is_opaque(asked, each)));
  }
  return ranges;
}

/* The loader maps an object with all that it needs before it runs any of them. */
static void gather_importers(request *asked) {
  XG_EACH_MAPPING(each, asked->mappings) {
    xg_object *object = is_opaque(asked, each) ? NULL : find_object(asked, each);
    if (object)
      g_ptr_array_add(asked->importers, xg_object_ref(object));
  }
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
  const bool opaque = is_opaque(asked, code) && !object->map->sled_count;
  if (!opaque)
    g_ptr_array_add(asked->importers, xg_object_ref(object));
  GArray *library_code = opaque ? list_library_code(asked, code) : NULL;
  const xg_arrival arrival = {.tracee = asked->tracee,
                              .notice = asked->notice,
                              .program =
                                  asked->program ? asked->program : notices->run->program_count + 1,
                              .program_name = asked->program_name,
                              .object = xg_object_ref(object),
                              .code = code,
                              .is_program = is_of_program(asked, code),
                              .is_library = is_library(asked, code),
                              .library_code = library_code,
                              .importers = asked->importers};
  xg_error *error =
      asked->program ? NULL : notices->backend->begin_program(notices->state, &arrival);
  if (!error && !asked->program)
    asked->program = ++notices->run->program_count;
  if (!error)
    error = notices->backend->add_object(notices->state, &arrival);
  notices->run->refused |= error != NULL;
  note_error(notices, xg_error_wrap(error, "%s", object->path));
  xg_object_unref(object);
  g_ptr_array_set_size(asked->importers, 0);
  g_clear_pointer(&library_code, g_array_unref);
}

typedef enum { PROGRAM, OWN_OBJECT, LIBRARY, C_LIBRARY, TURNS } turn;

/* What a library jumps to in another is traced too, and that other is mostly the C library. */
static turn turn_of(const request *asked, const xg_mapping *code) {
  if (is_of_program(asked, code))
    return PROGRAM;
  return !is_opaque(asked, code) ? OWN_OBJECT : xg_is_c_library(code->path) ? C_LIBRARY : LIBRARY;
}

/* A thread that has been started so early may be inside any library. */
static bool has_threads(pid_t pid) {
  char *status = xg_read_proc(pid, "status");
  const bool found = status && !strstr(status, "\nThreads:\t1\n") && strstr(status, "\nThreads:");
  g_free(status);
  return found;
}

/* Adds a library after those that it needs. */
static void list_by_need(const request *asked, const xg_mapping *code, GHashTable *unlisted,
                         GPtrArray *list) {
  const xg_object *object = find_object(asked, code);
  GPtrArray *needed = object ? xg_object_dynamic_names(object, DT_NEEDED) : g_ptr_array_new();
  gpointer other;
  for (guint i = 0; i < needed->len; i++)
    if (g_hash_table_steal_extended(unlisted, needed->pdata[i], NULL, &other))
      list_by_need(asked, other, unlisted, list);
  g_ptr_array_unref(needed);
  g_ptr_array_add(list, (gpointer)code);
}

/* Addresses do not tell the order, since a small library may have been put into a gap. */
static void hand_over_libraries(request *asked) {
  GHashTable *unlisted = g_hash_table_new(g_str_hash, g_str_equal);
  GPtrArray *names = g_ptr_array_new(), *list = g_ptr_array_new();
  XG_EACH_MAPPING(each, asked->mappings) {
    const xg_object *object = turn_of(asked, each) == LIBRARY ? find_object(asked, each) : NULL;
    GPtrArray *own = object ? xg_object_dynamic_names(object, DT_SONAME) : g_ptr_array_new();
    if (own->len && !g_hash_table_contains(unlisted, own->pdata[0])) {
      g_hash_table_insert(unlisted, own->pdata[0], (gpointer)each);
      g_ptr_array_add(names, own->pdata[0]);
    } else if (object) {
      g_ptr_array_add(list, (gpointer)each);
    }
    g_ptr_array_unref(own);
  }
  gpointer code;
  for (guint i = 0; i < names->len; i++)
    if (g_hash_table_steal_extended(unlisted, names->pdata[i], NULL, &code))
      list_by_need(asked, code, unlisted, list);
  for (guint i = list->len; i-- > 0;)
    hand_over(asked, list->pdata[i]);
  g_ptr_array_unref(list);
  g_ptr_array_unref(names);
  g_hash_table_unref(unlisted);
}

/* The loader maps the objects downwards. */
static void on_started(request *asked) {
  for (turn now = PROGRAM; now < TURNS; now++) {
    if (now == LIBRARY &&
        (!asked->program || (!asked->tracee->plan && has_threads(asked->tracee->pid))))
      asked->patches_plain = false;
    if (now == LIBRARY)
      hand_over_libraries(asked);
    for (guint i = asked->mappings->len; now != LIBRARY && i-- > 0;) {
      const xg_mapping *each = &g_array_index(asked->mappings, xg_mapping, i);
      if (each->executable && turn_of(asked, each) == now)
        hand_over(asked, each);
    }
  }
  if (asked->program)
    g_hash_table_insert(asked->notices->first_mappings, GUINT_TO_POINTER(asked->program),
                        g_array_ref(asked->mappings));
  if (asked->program && asked->notices->backend->check_start)
    asked->notices->backend->check_start(asked->notices->state, asked->program);
}

/* A library that came with the program has been seen to. */
static void on_loaded(request *asked) {
  const xg_mapping *code = xg_mapping_at(asked->mappings, asked->notice->in_object);
  const GArray *first =
      g_hash_table_lookup(asked->notices->first_mappings, GUINT_TO_POINTER(asked->program));
  if (asked->patches_plain && is_opaque(asked, code)) {
    if (first && xg_mapping_is_same_file(code, xg_mapping_at(first, asked->notice->in_object)))
      return;
    gather_importers(asked);
  }
  hand_over(asked, code);
}

/* Its code may be running, so it is too late to patch it. Another thread may still be loading it,
 * so unless it cannot announce itself, we wait for the end to say that it did not. */
static void on_opened(request *asked) {
  xg_notices *notices = asked->notices;
  XG_EACH_MAPPING(each, asked->mappings) {
    const xg_object *object = is_opaque(asked, each) ? NULL : find_object(asked, each);
    if (!object)
      continue;
    remember(notices, object, false);
    if (!g_hash_table_lookup(notices->arrived, object->path) &&
        !xg_object_has_dynamic_symbol(object, "__gmon_start__"))
      xg_note(notices->run->notes, "not traced: %s " NOT_ANNOUNCED, object->path);
  }
}

/* Returns the path of code that may install a seccomp filter unseen, or NULL. Free it with g_free.
 */
static char *guard_new_code(xg_notices *notices, xg_tracee *tracee, const xg_notice *notice) {
  GArray *mappings = g_array_ref(tracee->mappings);
  const xg_mapping *program = xg_mapping_at(mappings, notice->in_program);
  const xg_mapping *only =
      notice->kind == XG_NOTICE_LOADED ? xg_mapping_at(mappings, notice->in_object) : NULL;
  char *unguarded = NULL;
  XG_EACH_MAPPING(each, mappings) {
    if (each->executable && (!only || xg_mapping_is_same_file(each, only)) &&
        !xg_guard_code(&notices->guards, tracee, each, xg_mapping_is_same_file(each, program),
                       notice->kind == XG_NOTICE_OPENED) &&
        !unguarded)
      unguarded = g_strdup(each->path);
  }
  g_array_unref(mappings);
  return unguarded;
}

/* A shell is traced only if it is all that the command names. */
static bool patches_plain(request *asked) {
  xg_run *run = asked->notices->run;
  const xg_mapping *program = asked->of_program;
  if (run->settings->mode != XG_MODE_FAST || !program || asked->notice->kind != XG_NOTICE_STARTED)
    return run->settings->mode == XG_MODE_FAST && asked->program;
  if (xg_is_wrapper(program->path))
    return asked->tracee->pid == run->command && run->traces_shell && xg_is_shell(program->path);
  asked->patches_plain = true;
  XG_EACH_MAPPING(each, asked->mappings) {
    if (each->executable && is_of_program(asked, each))
      return find_object(asked, each);
  }
  return true;
}

void xg_notices_answer_tracee(xg_notices *notices, xg_tracee *tracee, const xg_notice *notice) {
  static void (*const answers[])(request *) = {[XG_NOTICE_STARTED] = on_started,
                                               [XG_NOTICE_LOADED] = on_loaded,
                                               [XG_NOTICE_OPENED] = on_opened};
  request asked = {
      .notices = notices, .notice = notice, .tracee = tracee, .program = notice->program};
  char *unguarded =
      notices->run->settings->mode == XG_MODE_FAST ? guard_new_code(notices, tracee, notice) : NULL;
  asked.mappings = g_array_ref(tracee->mappings);
  asked.of_program = xg_mapping_at(asked.mappings, notice->in_program);
  if (!asked.mappings->len)
    xg_note(notices->run->notes, "not traced: process %d, whose /proc/PID/maps cannot be read",
            tracee->pid);
  asked.program_name = g_path_get_basename(asked.of_program ? asked.of_program->path : "?");
  asked.importers = g_ptr_array_new_with_free_func(xg_object_unref);
  asked.patches_plain = patches_plain(&asked);
  if (!notices->first_mappings)
    notices->first_mappings =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  answers[notice->kind](&asked);
  g_ptr_array_unref(asked.importers);
  g_free(asked.program_name);
  if (asked.program && unguarded) {
    xg_note(notices->run->notes,
            "%s has code that may install a seccomp filter unseen, so one is assumed from when it "
            "is loaded",
            unguarded);
    xg_tracee_confine(tracee, XG_ALL_CALLS);
  }
  g_free(unguarded);
  g_array_unref(asked.mappings);
}

static void answer_waiting(void *notices, int connection, xg_notice *notice, int maps) {
  xg_tracee tracee;
  xg_tracee_open(&tracee, connection, notice, maps);
  if (notice->kind <= XG_NOTICE_OPENED)
    xg_notices_answer_tracee(notices, &tracee, notice);
  xg_tracee_close(&tracee);
}

static void defer(void *context, int connection) {
  const xg_notices *notices = context;
  notices->defer(notices->context, connection);
}

void xg_notices_follow(xg_notices *notices, const char *path, pid_t pid, pid_t tid,
                       xg_purposes forbidden, int gate) {
  xg_error *error = forbidden & (XG_CALLS_INJECTION | XG_CALLS_TO_START)
                        ? xg_fail("a seccomp filter forbids our system calls")
                        : xg_seize_before_exec(pid, tid);
  shutdown(gate, SHUT_RDWR);
  if (!error)
    error =
        xg_enter_after_exec(pid, tid, forbidden, notices->setting,
                            &(xg_reception){notices->listeners, answer_waiting, defer, notices});
  notices->run->refused |= error != NULL;
  note_error(notices, xg_error_wrap(
                          error, "%s is linked statically, and cannot be entered by ptrace", path));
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

static bool would_be_traced(int fd) {
  char link[32];
  g_snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  char *path = g_file_read_link(link, NULL);
  const bool traced = path && !xg_is_wrapper(path) && xg_file_is_traceable(fd);
  g_free(path);
  return traced;
}

static void on_exec(xg_notices *notices, int connection, const xg_notice *notice, int folder) {
  int fd = open_program(folder, notice->path);
  const bool bare = notice->kind == XG_NOTICE_BARE_EXEC;
  const char *why = bare ? "was started without LD_PRELOAD or " XG_RECORDER_VARIABLE
                           " in its environment"
                    : fd < 0 ? NULL
                             : xg_why_no_preloading(fd);
  const bool is_static = fd >= 0 && !bare && !why && xg_file_is_static(fd);
  if (is_static && xg_why_left_alone(fd))
    why = xg_why_left_alone(fd);
  if (is_static && !why && xg_channel_peer(connection).pid != (pid_t)notice->pid)
    why = "is linked statically, and starts in another pid namespace";
  if (is_static && !why && xg_file_is_traceable(fd)) {
    xg_notices_follow(notices, notice->path, (pid_t)notice->pid, (pid_t)notice->tid,
                      notice->forbidden, connection);
  } else if (fd >= 0 && why && would_be_traced(fd)) {
    xg_note(notices->run->notes, "not traced: %s %s", notice->path,
            xg_why_left_alone(fd) ? xg_why_left_alone(fd) : why);
    notices->run->refused = true;
  } else if (fd >= 0 && bare) {
    set_escape(notices, g_strdup_printf("%s %s", notice->path, why));
  }
  xg_close(&fd);
}

static void on_dlmopen(const xg_notices *notices, const xg_notice *notice, int folder) {
  int fd = strchr(notice->path, '/') ? open_program(folder, notice->path) : -1;
  if (fd < 0 ? notice->program != 0 : xg_file_is_traceable(fd))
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
  /* XRay's runtime records even where ours is not loaded. */
  const bool ours = notices->run->settings->mode == XG_MODE_FAST;
  notice->path[sizeof notice->path - 1] = '\0';
  if (notice->kind <= XG_NOTICE_OPENED)
    answer_waiting(notices, connection, notice, g_steal_fd(&file));
  else if (notice->kind == XG_NOTICE_DLMOPEN)
    on_dlmopen(notices, notice, file);
  else if (ours && (notice->kind == XG_NOTICE_EXEC || notice->kind == XG_NOTICE_BARE_EXEC))
    on_exec(notices, connection, notice, file);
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
  g_clear_pointer(&notices->first_mappings, g_hash_table_unref);
  g_clear_pointer(&notices->escape, g_free);
  xg_guards_clear(&notices->guards);
}

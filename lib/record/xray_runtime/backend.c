/* Recording with XRay's own runtime. It writes the logs, so we only learn their names, and keep
 * them from filling the disk. */
#include "record/backend.h"

#include "read/xray/header.h"
#include "record/output/allowance.h"
#include "record/output/names.h"
#include "record/xray_runtime/folder.h"
#include "support/scratch.h"
#include "symbols/discover.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A log is cut at a multiple of a block, which is also one of a basic record. */
enum { NAP_MICROSECONDS = 10000, BLOCK_BYTES = 4096, LAST_WRITE_BYTES = 1 << 16 };

typedef struct {
  char *name;
  uint32_t pid; /* of its first process, as that sees it */
  GArray *members;
  unsigned shared_objects;
  guint named; /* how many of the members have their names in the folder */
} xray_program;

typedef struct {
  uint64_t kept;     /* bytes */
  const char *cause; /* why no more are, or NULL */
} log_size;

typedef struct {
  xg_run *run;
  xg_xray_logs logs;
  GArray *programs; /* by number, from 1 */
  xg_allowance allowance;
  GHashTable *sizes; /* of log_size, by path */
  size_t empty_logs;
  bool began;
} xray_recorder;

static xray_program *program_at(const xray_recorder *self, guint index) {
  return &g_array_index(self->programs, xray_program, index);
}

static void clear_program(void *item) {
  xray_program *program = item;
  g_free(program->name);
  g_array_unref(program->members);
}

static xg_error *open_recorder(xg_run *run, char ***environment, sigset_t *mask, void **state) {
  xray_recorder *self = *state = g_new(xray_recorder, 1);
  *self = (xray_recorder){.run = run,
                          .programs = g_array_new(FALSE, FALSE, sizeof(xray_program)),
                          .allowance = xg_allowance_for(run->output, run->settings->max_bytes),
                          .sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
  g_array_set_clear_func(self->programs, clear_program);
  /* A log that reaches the limit would otherwise kill the program. */
  if (xg_largest_file() != UINT64_MAX)
    sigaddset(mask, SIGXFSZ);
  return xg_xray_logs_open(&self->logs, run->settings, run->output, environment);
}

static xg_error *begin_program(void *state, const xg_arrival *arrival) {
  xray_recorder *self = state;
  if (!xg_tracee_join(arrival->tracee, arrival->program, -1))
    return xg_fail_errno("its process does not answer");
  const xray_program program = {.name = g_strdup(arrival->program_name),
                                .pid = arrival->notice->pid,
                                .members = xg_members_create()};
  g_array_append_val(self->programs, program);
  return NULL;
}

/* XRay's runtime numbers shared objects as their constructors run, and anew at each dlopen. */
static xg_error *add_object(void *state, const xg_arrival *arrival) {
  xray_recorder *self = state;
  const xg_notice_kind when = arrival->is_program ? XG_NOTICE_STARTED : XG_NOTICE_LOADED;
  if (arrival->notice->kind != when || arrival->program > self->programs->len)
    return NULL;
  xray_program *program = program_at(self, arrival->program - 1);
  if (arrival->is_program && program->members->len) /* the runtime has split its code's mapping */
    return NULL;
  if (!arrival->is_program &&
      !xg_object_has_dynamic_symbol(arrival->object, "__xray_register_dso")) {
    xg_note(self->run->notes,
            "%s is instrumented but cannot be traced; link it with -fxray-shared too",
            arrival->object->path);
  } else if (arrival->is_program || program->shared_objects + 1 < XG_OBJECTS) {
    const xg_member member = {xg_object_ref(arrival->object),
                              arrival->is_program ? 0
                                                  : ++program->shared_objects << XG_OBJECT_SHIFT};
    g_array_append_val(program->members, member);
  }
  return NULL;
}

/* Other users may be able to put things in the folder. */
static int open_log(const char *path, struct stat *file) {
  int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd >= 0 && (fstat(fd, file) != 0 || !S_ISREG(file->st_mode) || file->st_nlink != 1))
    xg_close(&fd);
  return fd;
}

/* The runtime cannot be stopped, so what it writes past the allowance is made a hole. */
static log_size keep_in_bounds(xray_recorder *self, const char *path, int fd, uint64_t size) {
  log_size *log = g_hash_table_lookup(self->sizes, path);
  if (!log)
    g_hash_table_insert(self->sizes, g_strdup(path), log = g_new0(log_size, 1));
  if (!log->cause && size > log->kept) {
    const char *cause;
    const uint64_t room = xg_allowance_room(&self->allowance, fd, log->kept, &cause);
    log->cause = size - log->kept > room ? cause : NULL;
    const uint64_t kept = log->cause ? (log->kept + room) / BLOCK_BYTES * BLOCK_BYTES : size;
    self->allowance.used += kept - log->kept;
    log->kept = kept;
    if (log->cause)
      xg_note(self->run->notes, "%s", cause);
  }
  if (size > log->kept)
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)log->kept,
              (off_t)(size - log->kept));
  return *log;
}

static GPtrArray *list_logs(const xray_recorder *self) {
  GPtrArray *paths = xg_list_folder(self->logs.folder);
  for (guint i = paths->len; i-- > 0;)
    if (!strstr(strrchr(paths->pdata[i], '/'), XG_LOG_PREFIX))
      g_ptr_array_remove_index(paths, i);
  return paths;
}

static bool have_one_build(const xray_program *a, const xray_program *b) {
  return a->members->len && b->members->len &&
         g_array_index(a->members, xg_member, 0).object ==
             g_array_index(b->members, xg_member, 0).object;
}

/* For every log of a program of that name, since one may be written after we have been killed.
 * Without members, it removes them. */
static void save_early_names(const xray_recorder *self, const char *name, const GArray *members) {
  char *stem = g_build_filename(self->logs.folder, name, NULL), *path = xg_names_path(stem);
  const xg_recording cut = {.lost = (char *)XG_UNFINISHED, .partial = true};
  const xg_names_source source = {
      .program = name, .members = members, .called = &(xg_index){0}, .recording = &cut};
  if (members)
    xg_save_early_names(NULL, stem, &source);
  else
    unlink(path);
  g_free(path);
  g_free(stem);
}

static void update_early_names(const xray_recorder *self, xray_program *program) {
  bool needed = true, ambiguous = false;
  for (const xray_program *other = program_at(self, 0);
       other <= program_at(self, self->programs->len - 1); other++) {
    if (other == program || !other->members->len || strcmp(other->name, program->name) != 0)
      continue;
    needed &= other->named < program->members->len;
    ambiguous |= !have_one_build(other, program);
  }
  if (needed || ambiguous)
    save_early_names(self, program->name, ambiguous ? NULL : program->members);
  program->named = program->members->len;
}

/* For a program that could not send a notice, being static or setuid. */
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

static void name_silent_programs(const xray_recorder *self) {
  const xg_forecast *forecast = self->run->forecast;
  for (guint i = 0; i < forecast->programs->len; i++) {
    const char *name = ((const xg_object *)forecast->programs->pdata[i])->map->module;
    GArray *members = guess_members(forecast, name);
    save_early_names(self, name, members);
    g_clear_pointer(&members, g_array_unref);
  }
}

static gint64 work(void *state) {
  xray_recorder *self = state;
  if (!self->began)
    name_silent_programs(self);
  self->began = true;
  for (guint i = 0; i < self->programs->len; i++)
    if (program_at(self, i)->named != program_at(self, i)->members->len)
      update_early_names(self, program_at(self, i));
  GPtrArray *paths = list_logs(self);
  for (guint i = 0; i < paths->len; i++) {
    struct stat file;
    int fd = open_log(paths->pdata[i], &file);
    if (fd >= 0)
      keep_in_bounds(self, paths->pdata[i], fd, (uint64_t)file.st_size);
    xg_close(&fd);
  }
  const gint64 nap = NAP_MICROSECONDS * (1 + (gint64)paths->len / 16);
  g_ptr_array_unref(paths);
  return nap;
}

static xg_error *find_first_process(void *process, const xg_piece *piece) {
  if (!piece->stretch_count)
    return NULL;
  *(uint32_t *)process = piece->stretches->process;
  return xg_fail("found");
}

/* After exec a process is another program, which the log's name may tell from the first. The child
 * of a fork is known by that name alone, unless two builds have it. */
static const xray_program *program_of(const xray_recorder *self, uint32_t pid, const char *name) {
  const xray_program *by_pid = NULL, *by_name = NULL;
  bool ambiguous = false;
  for (guint i = 0; i < self->programs->len; i++) {
    const xray_program *each = program_at(self, i);
    const bool named = strcmp(each->name, name) == 0;
    if (each->pid == pid && (named || !by_pid || strcmp(by_pid->name, name) != 0))
      by_pid = each;
    ambiguous |= named && by_name && !have_one_build(by_name, each);
    by_name = named ? each : by_name;
  }
  return by_pid || ambiguous ? by_pid : by_name;
}

static xg_error *adopt(const xray_recorder *self, const char *path, xg_finished_trace *trace) {
  xg_error *error = xg_staged_adopt(path, self->run->output, &trace->file);
  if (error)
    return error;
  uint32_t pid = 0;
  xg_visit_trace(trace->file.file, find_first_process, &pid);
  const xray_program *program = program_of(self, pid, trace->program);
  trace->members =
      program ? g_array_ref(program->members) : guess_members(self->run->forecast, trace->program);
  if (program) {
    g_free(trace->program);
    trace->program = g_strdup(program->name);
  }
  return NULL;
}

/* The runtime does not tell us when it cannot write. */
static const char *find_failure(const xg_xray_logs *logs) {
  char *path = g_build_filename(logs->folder, "room", NULL), *zeros = g_malloc0(LAST_WRITE_BYTES);
  int fd = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
  const ssize_t size = (ssize_t)MIN(LAST_WRITE_BYTES, xg_largest_file());
  errno = fd < 0 ? errno : ENOSPC;
  const bool full =
      (fd < 0 || write(fd, zeros, (size_t)size) != size) && (errno == ENOSPC || errno == EDQUOT);
  const char *cause = full ? xg_cause_of_failed_write(errno) : NULL;
  xg_close(&fd);
  unlink(path);
  g_free(zeros);
  g_free(path);
  return cause;
}

static xg_error *add_log(xray_recorder *self, const char *path, const char *failure) {
  const xg_record_settings *settings = self->run->settings;
  struct stat file;
  int fd = open_log(path, &file);
  const log_size log =
      fd < 0 ? (log_size){0} : keep_in_bounds(self, path, fd, (uint64_t)file.st_size);
  const bool usable = log.kept > XG_XRAY_HEADER_BYTES && ftruncate(fd, (off_t)log.kept) == 0;
  xg_close(&fd);
  xg_finished_trace trace = {.program = usable ? xg_program_of_log(path) : NULL,
                             .size = log.kept,
                             .cut = log.cause || failure};
  if (!trace.program) {
    self->empty_logs++;
    return NULL;
  }
  trace.recording = (xg_recording){.min_duration_ns = settings->min_nanoseconds,
                                   .max_depth = settings->max_depth,
                                   .lost = g_strdup(log.cause ? log.cause : failure),
                                   .partial = trace.cut};
  xg_error *error = adopt(self, path, &trace);
  g_array_append_val(self->run->traces->list, trace);
  return error;
}

static xg_error *finish(void *state) {
  xray_recorder *self = state;
  const char *failure = find_failure(&self->logs);
  if (failure)
    xg_note(self->run->notes, "%s", failure);
  GPtrArray *paths = list_logs(self);
  xg_error *error = NULL;
  for (guint i = 0; i < paths->len && !error; i++)
    error = add_log(self, paths->pdata[i], failure);
  g_ptr_array_unref(paths);
  return error;
}

static const char *why_no_calls(void *state, int wait_status) {
  const xray_recorder *self = state;
  const GPtrArray *programs = self->run->forecast->programs;
  if (WIFSIGNALED(wait_status) && programs->len && xg_object_is_static(programs->pdata[0]))
    return "XRay's runtime crashes in a program that is linked with -static; link it dynamically";
  if (self->run->settings->mode == XG_MODE_FDR && !self->empty_logs)
    return "in FDR mode the program must write the log itself; compile it with -include "
           "xgraph/fdr.h, and let it end by exit, SIGINT or SIGTERM";
  if (!self->empty_logs && wait_status)
    return "the program failed before XRay's runtime started, or was linked without "
           "-fxray-instrument";
  if (!self->empty_logs)
    return "XRay's runtime did not start; pass -fxray-instrument when linking too";
  if (WIFSIGNALED(wait_status))
    return "a signal ended the program before it wrote its first 1024 records; let it exit, or use "
           "--mode fdr";
  return NULL;
}

static void close_recorder(void *state) {
  xray_recorder *self = state;
  xg_xray_logs_close(&self->logs);
  g_array_unref(self->programs);
  g_hash_table_unref(self->sizes);
  g_free(self);
}

const xg_backend xg_xray_backend = {.open = open_recorder,
                                    .begin_program = begin_program,
                                    .add_object = add_object,
                                    .work = work,
                                    .finish = finish,
                                    .why_no_calls = why_no_calls,
                                    .close = close_recorder};

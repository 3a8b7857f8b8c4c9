/* Our own recorder: keeps the programs, and shares our time out among them. */
#include "record/backend.h"

#include "record/output/capture.h"
#include "record/probes/placing.h"
#include "record/tracee/kinds.h"

/* Traced threads never wake us, which would cost them a system call. So we look at these intervals,
 * in microseconds. */
enum {
  BUSY_NAP = 500,
  IDLE_NAP = 4000,
  STANDBY_NAP = 1000000,
  THOROUGH_EVERY = 20000,
  CHORES_EVERY = 100000
};
enum { EVENTS_WORTH_HURRYING = 50000, AMPLE_DESCRIPTORS = 128 };

typedef struct {
  xg_run *run;
  xg_allowance allowance;
  xg_perf perf;
  xg_call_sites call_sites;
  GPtrArray *programs; /* those that have not been retired */
  xg_capture *capture;
  const xg_object *arriving; /* while it belongs to no program yet */
  gint64 next_thorough, next_chores, next_naming;
  uint64_t calls, bytes; /* of the retired ones */
  bool unwritten;
  const char *cut; /* of one of them */
} recorder;

static xg_program *program_at(const recorder *self, guint index) {
  return self->programs->pdata[index];
}

static xg_error *open_recorder(xg_run *run, char ***environment, sigset_t *mask, void **state) {
  (void)environment, (void)mask;
  recorder *self = *state = g_new(recorder, 1);
  *self = (recorder){.run = run,
                     .allowance = xg_allowance_for(run->output, run->settings->max_bytes),
                     .programs = g_ptr_array_new_with_free_func(xg_program_free)};
  return NULL;
}

static void end_capture(recorder *self) {
  g_clear_pointer(&self->capture, xg_capture_free);
}

static void retire(recorder *self, guint index) {
  xg_program *program = program_at(self, index);
  if (self->capture && xg_capture_program(self->capture) == program) {
    xg_capture_work(self->capture, true);
    end_capture(self);
  }
  xg_program_end_threads(program);
  self->calls += program->collector.calls + program->collector.counted_calls;
  self->bytes += program->collector.delivered;
  xg_error *error = xg_program_finish(program, self->run, &self->allowance);
  if (error)
    xg_note(self->run->notes, "the trace of %s was not written: %s", program->name,
            xg_error_message(error));
  self->unwritten |= error != NULL;
  xg_error_free(error);
  self->cut = program->cut ? program->cut : self->cut;
  if (xg_arena_is_used(&program->drain.arena) && program->switched_on) {
    xg_note(self->run->notes,
            "%s is still running, but is traced no further; keep it in the foreground",
            program->name);
    self->run->left_running = true;
    xg_program_switch_off(program);
  }
  g_ptr_array_remove_index(self->programs, index);
}

static bool is_in_use(const void *context, const xg_object *object) {
  const recorder *self = context;
  for (guint i = 0; i < self->programs->len; i++)
    if (xg_functions_find(&program_at(self, i)->functions, object, &(xg_member){0}))
      return true;
  return object == self->arriving;
}

static void retire_ended(recorder *self) {
  for (guint i = 0; i < self->programs->len; i++)
    if (!xg_arena_is_used(&program_at(self, i)->drain.arena))
      retire(self, i--);
  if (xg_has_descriptors(AMPLE_DESCRIPTORS))
    return;
  xg_traces_release_files(self->run->traces);
  xg_object_cache_trim(&self->run->objects, is_in_use, self);
}

static xg_error *begin_program(void *state, const xg_arrival *arrival) {
  recorder *self = state;
  if (arrival->is_program && arrival->object->map->sled_count &&
      xg_object_drives_xray(arrival->object))
    return xg_fail("it calls XRay's API itself; use --mode basic or --mode fdr");
  self->arriving = arrival->object;
  retire_ended(self);
  self->arriving = NULL;
  xg_program *program;
  xg_error *error = xg_program_create(self->run, &self->allowance, &self->perf, arrival, &program);
  if (error)
    xg_program_free(program);
  else
    g_ptr_array_add(self->programs, program);
  return error;
}

static xg_program *find_program(const recorder *self, uint32_t number) {
  for (guint i = 0; i < self->programs->len; i++)
    if (program_at(self, i)->number == number)
      return program_at(self, i);
  return NULL;
}

static xg_error *add_object(void *state, const xg_arrival *arrival) {
  recorder *self = state;
  xg_program *program = find_program(self, arrival->program);
  return program ? xg_program_add_object(program, arrival, &self->call_sites) : NULL;
}

/* The only program of the user's own that the command names, or else the command's process. */
static bool is_meant(const xg_run *run, const xg_program *program) {
  const xg_object *object = xg_member_at(&program->functions, 0)->object;
  const xg_forecast *forecast = run->forecast;
  return forecast->names_own_program
             ? !forecast->names_several && g_strcmp0(object->identity, forecast->chief) == 0
             : program->pid == run->command && !xg_is_shell(object->path);
}

/* It must have what --label and --span name, or else it never runs. */
static void check_start(void *state, uint32_t number) {
  xg_run *run = ((recorder *)state)->run;
  xg_program *program = find_program(state, number);
  if (!program || !program->collector.probes.specs || !program->functions.members->len ||
      run->failure)
    return;
  const bool meant = is_meant(run, program);
  xg_error *error = xg_check_probes(&program->collector.probes, &program->functions, !meant);
  if (error && meant && program->pid > 0 && kill(program->pid, 0) == 0) {
    if (run->command > 0) /* first, or a script would go on to its next line */
      kill(run->command, SIGKILL);
    kill(program->pid, SIGKILL);
    run->failure = g_steal_pointer(&error);
  } else if (error) {
    xg_note(run->notes, "%s: %s", program->name, xg_error_message(error));
  }
  xg_error_free(error);
}

static void begin_snapshot(void *state, xg_snapshot_request *request, int connection, int file) {
  recorder *self = state;
  retire_ended(self);
  xg_capture *capture =
      xg_capture_begin(self->programs, request, connection, file, self->capture != NULL);
  self->capture = capture ? capture : self->capture;
}

static bool takes_snapshot(void *state) {
  return ((const recorder *)state)->capture;
}

static uint64_t moved(void *state, uint64_t address) {
  const recorder *self = state;
  for (guint i = 0; i < self->programs->len; i++)
    address = xg_program_moved(program_at(self, i), address);
  return address;
}

static void do_chores(recorder *self) {
  retire_ended(self);
  self->run->calls = self->calls;
  self->run->bytes = self->bytes;
  for (guint i = 0; i < self->programs->len; i++) {
    xg_program *program = program_at(self, i);
    xg_drain_sweep(&program->drain);
    xg_drain_settle_counts(&program->drain, false);
    xg_program_look_for_made_code(program);
    xg_program_checkpoint(program);
    self->run->calls += program->collector.calls + program->collector.counted_calls;
    self->run->bytes += program->collector.delivered;
  }
}

static void prepare_names(recorder *self, gint64 now) {
  bool done = true;
  for (guint i = 0; i < self->programs->len && done; i++)
    done = xg_program_prepare_names(program_at(self, i), now + IDLE_NAP);
  self->next_naming = done ? now + THOROUGH_EVERY : 0;
}

static gint64 work(void *state) {
  recorder *self = state;
  const gint64 now = g_get_monotonic_time();
  const bool thorough = now >= self->next_thorough;
  self->next_thorough = thorough ? now + THOROUGH_EVERY : self->next_thorough;
  size_t events = 0;
  bool tracing = false;
  for (guint i = 0; i < self->programs->len; i++) {
    events += xg_program_work(program_at(self, i), thorough);
    tracing |= program_at(self, i)->switched_on;
  }
  if (self->capture && !xg_capture_work(self->capture, false))
    end_capture(self);
  for (guint i = 0; i < self->programs->len; i++)
    xg_trim_ring(program_at(self, i), self->capture);
  if (now >= self->next_chores) {
    do_chores(self);
    self->next_chores = now + CHORES_EVERY;
  }
  if (events > EVENTS_WORTH_HURRYING || (self->capture && xg_capture_is_busy(self->capture)))
    return 0;
  if (now >= self->next_naming && !self->capture)
    prepare_names(self, now);
  return events ? BUSY_NAP : tracing || self->capture ? IDLE_NAP : STANDBY_NAP;
}

static xg_error *finish(void *state) {
  recorder *self = state;
  while (self->programs->len)
    retire(self, 0);
  return NULL;
}

static const char *why_no_calls(void *state, int wait_status) {
  (void)wait_status;
  const recorder *self = state;
  if (self->unwritten)
    return "its trace could not be written";
  return self->cut || self->run->program_count > self->run->traces_shell ||
                 self->run->forecast->plain
             ? self->cut
             : "only shells and other wrappers started with the recorder; keep LD_PRELOAD "
               "and " XG_RECORDER_VARIABLE " in the program's environment";
}

static void close_recorder(void *state) {
  recorder *self = state;
  end_capture(self);
  g_ptr_array_unref(self->programs);
  xg_perf_rest(&self->perf);
  xg_call_sites_clear(&self->call_sites);
  g_free(self);
}

const xg_backend xg_own_backend = {.open = open_recorder,
                                   .begin_program = begin_program,
                                   .add_object = add_object,
                                   .check_start = check_start,
                                   .begin_snapshot = begin_snapshot,
                                   .takes_snapshot = takes_snapshot,
                                   .moved = moved,
                                   .work = work,
                                   .finish = finish,
                                   .why_no_calls = why_no_calls,
                                   .close = close_recorder};

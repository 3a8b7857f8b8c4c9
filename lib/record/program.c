#include "record/program.h"

#include "record/clock.h"
#include "record/output/names.h"
#include "record/probes/placing.h"
#include "record/tracee/kinds.h"
#include "support/scratch.h"

enum { SETTLING_MICROSECONDS = 50000, DESCRIPTORS_FOR_A_PROGRAM = 16 };

static const char unfinished[] = XG_UNFINISHED;

static void write_account(xg_program *program, const char *cut) {
  xg_recording account = xg_program_account(program, NULL, cut);
  xg_trace_file_describe(&program->trace, &account);
  xg_recording_clear(&account);
}

static bool writes_as_it_goes(const xg_program *program) {
  return !program->settings->standby && !program->settings->ring_bytes;
}

static void deliver(void *context, const xg_buffer *buffer) {
  xg_program *program = context;
  if (program->ring_bytes)
    xg_ring_add(&program->ring, buffer);
  xg_ring_copy_add(&program->ring_copy, buffer);
  xg_ring_copy_save_names(&program->ring_copy, program->name, program->functions.members);
  if (writes_as_it_goes(program)) {
    const bool first = !program->trace.has_calls && buffer->has_calls;
    xg_trace_file_add(&program->trace, buffer);
    if (first)
      xg_program_checkpoint(program);
  }
  if (program->excerpt)
    xg_excerpt_add(program->excerpt, buffer);
}

static xg_collector make_collector(xg_program *program) {
  const xg_record_settings *settings = program->settings;
  const double rate = xg_ticks_per_second();
  return (xg_collector){.functions = &program->functions,
                        .deliver = deliver,
                        .unwind = xg_program_unwind,
                        .walk = xg_program_walk,
                        .name_data = xg_program_name_data,
                        .returns_from_signal = xg_program_returns_from_signal,
                        .context = program,
                        .ticks_per_second = rate,
                        .min_ticks = (uint64_t)((double)settings->min_nanoseconds * rate / 1e9),
                        .max_depth = settings->max_depth,
                        .keeps_stacks = settings->standby || settings->ring_bytes,
                        .times_calls =
                            settings->choice.overhead > 0 || xg_counts(settings, &settings->choice),
                        .listening = !settings->standby};
}

/* The collector stops by itself when the room is used up. */
static void update_room(xg_program *program) {
  if (writes_as_it_goes(program))
    program->collector.most_bytes =
        program->collector.delivered + MAX(xg_trace_file_room(&program->trace), 1);
}

static void open_ring_copy(xg_program *program, const char *output) {
  xg_recording account = xg_program_account(program, NULL, unfinished);
  xg_ring_copy_open(&program->ring_copy, output, program->number, program->ring_bytes, &account);
  xg_recording_clear(&account);
}

xg_error *xg_program_create(const xg_run *run, xg_allowance *allowance, xg_perf *perf,
                            const xg_arrival *arrival, xg_program **out) {
  const xg_record_settings *settings = run->settings;
  xg_program *program = *out = g_new(xg_program, 1);
  *program = (xg_program){.settings = settings,
                          .notes = run->notes,
                          .number = arrival->program,
                          .name = g_strdup(arrival->program_name),
                          .pid = arrival->tracee->pid,
                          .functions.members = xg_members_create(),
                          .images = g_ptr_array_new_with_free_func(xg_image_free),
                          .refusals = g_ptr_array_new_with_free_func(g_free),
                          .choice = settings->choice,
                          .unsettled_at = g_get_monotonic_time(),
                          .switched_on = !settings->standby,
                          .ring_bytes = settings->standby ? 0 : settings->ring_bytes};
  program->collector = make_collector(program);
  xg_program_prepare_sampling(program, perf, arrival);
  if (!xg_has_descriptors(DESCRIPTORS_FOR_A_PROGRAM))
    return xg_fail("record has too many files open; raise ulimit -n");
  int shared = -1;
  xg_error *error =
      xg_drain_open(&program->drain, &program->collector, XG_MOST_SPARE_CHUNKS, &shared);
  if (!error) {
    program->drain.arena.controls->names_callers = xg_counts(settings, &settings->choice);
    xg_begin_probes(&program->collector.probes, settings->choice.probes, &program->functions,
                    program->drain.arena.controls);
  }
  if (!error && writes_as_it_goes(program))
    error = xg_trace_file_open(&program->trace, run->output, program->number, allowance);
  if (!error && !xg_tracee_join(arrival->tracee, program->number, shared))
    error = xg_fail_errno("it cannot map the recorder's memory");
  xg_close(&shared);
  if (!error && !settings->standby)
    xg_program_start_sampling(program);
  if (!error && writes_as_it_goes(program))
    write_account(program, unfinished);
  if (!error && program->ring_bytes)
    open_ring_copy(program, run->output);
  return error;
}

void xg_program_free(void *item) {
  xg_program *program = item;
  xg_ring_clear(&program->ring);
  xg_ring_copy_close(&program->ring_copy);
  xg_trace_file_close(&program->trace);
  xg_program_stop_sampling(program);
  xg_unwinder_free(program->unwinder);
  xg_drain_close(&program->drain);
  xg_collector_clear(&program->collector);
  g_clear_pointer(&program->mappings, g_array_unref);
  g_ptr_array_unref(program->refusals);
  g_ptr_array_unref(program->images);
  xg_functions_clear(&program->functions);
  xg_libraries_clear(&program->libraries);
  g_free(program->name);
  g_free(program);
}

/* One that has dropped its privileges may hide its mappings, and then its ancestors tell. */
bool xg_program_has_process(const xg_program *program, pid_t pid) {
  GArray *mappings = xg_mappings_of(pid);
  const bool known = mappings->len,
             shares = xg_mappings_share(mappings, program->drain.arena.inode);
  g_array_unref(mappings);
  while (!known && pid > 0 && pid != program->pid)
    pid = xg_parent_of(pid);
  return known ? shares : pid == program->pid;
}

static void apply_policy(xg_program *program) {
  xg_collector *collector = &program->collector;
  if (!collector->listening)
    return;
  const bool counts = xg_counts(program->settings, &program->choice);
  bool changed = counts && xg_adjust_counting(&program->counting, collector);
  if (program->choice.overhead > 0)
    changed |= xg_budget_enforce(&program->budget, collector, program->choice.overhead, counts);
  if (changed) {
    program->unsettled_at = g_get_monotonic_time();
    xg_program_switch(program);
  }
}

static void end_logs(xg_program *program) {
  XG_EACH_DRAINED(thread, &program->drain) {
    const bool cut = program->collector.full;
    xg_thread_log_end(thread->log,
                      cut ? (xg_known_end){0} : xg_drain_end_of(&program->drain, thread));
  }
}

static void stop_if_full(xg_program *program) {
  if (program->cut || !(program->collector.full |= program->trace.failed))
    return;
  end_logs(program);
  program->cut = program->trace.cause;
  xg_program_switch_off(program);
  xg_arena_stop(&program->drain.arena);
  xg_note(program->notes, "%s: %s", program->name, program->cut);
}

size_t xg_program_work(xg_program *program, bool thorough) {
  if (program->cut)
    return 0;
  update_room(program);
  const size_t events = xg_drain_round(&program->drain, thorough);
  if (thorough && writes_as_it_goes(program))
    xg_trace_file_flush(&program->trace);
  stop_if_full(program);
  if (!program->cut)
    apply_policy(program);
  return events;
}

void xg_program_checkpoint(xg_program *program) {
  if (!writes_as_it_goes(program) || !xg_trace_file_wants_checkpoint(&program->trace))
    return;
  write_account(program, program->cut ? program->cut : unfinished);
  xg_trace_file_save_names(&program->trace, program->name, program->functions.members);
}

static bool was_called(const void *functions, uint32_t id) {
  return xg_traced_of(functions, id)->calls;
}

bool xg_program_prepare_names(xg_program *program, gint64 until) {
  /* Loading a large unit's lines cannot be interrupted, and would hold up the budget. */
  if (!writes_as_it_goes(program) ||
      (program->collector.times_calls && until < program->unsettled_at + SETTLING_MICROSECONDS))
    return true;
  return xg_look_up_lines(program->functions.members, was_called, &program->functions, until);
}

void xg_program_end_threads(xg_program *program) {
  if (program->cut)
    return;
  update_room(program);
  xg_drain_catch_up(&program->drain);
  stop_if_full(program);
  end_logs(program);
}

static void add_to_excerpt(void *excerpt, const xg_buffer *buffer) {
  xg_excerpt_add(excerpt, buffer);
}

void xg_program_end_excerpt(xg_program *program, xg_excerpt *excerpt) {
  xg_drain_catch_up(&program->drain);
  XG_EACH_DRAINED(thread, &program->drain) {
    xg_thread_log_prepare_cut(thread->log, xg_drain_end_of(&program->drain, thread));
  }
  const uint64_t now = xg_ticks();
  xg_lanes_prepare_cut(&program->collector, now);
  if (program->excerpt != excerpt)
    xg_excerpt_add_ring(excerpt, &program->ring);
  XG_EACH_DRAINED(thread, &program->drain) {
    xg_buffer last;
    if (xg_thread_log_cut(thread->log, xg_drain_end_of(&program->drain, thread), &last))
      xg_excerpt_add(excerpt, &last);
  }
  xg_lanes_cut(&program->collector, now, add_to_excerpt, excerpt);
}

/* A ring that has no room keeps its latest calls, as it always does. */
static xg_error *write_ring(xg_program *program, const char *output, xg_allowance *allowance,
                            xg_excerpt *excerpt) {
  xg_ring_copy_close(&program->ring_copy);
  xg_error *error = xg_trace_file_open(&program->trace, output, program->number, allowance);
  if (error)
    return error;
  write_account(program, unfinished);
  const uint64_t room = xg_trace_file_room(&program->trace);
  if (room < MIN(program->settings->ring_bytes, program->ring.bytes))
    program->cut = program->trace.cause;
  xg_ring_trim(&program->ring, MIN(program->settings->ring_bytes, room), UINT64_MAX);
  xg_excerpt_add_ring(excerpt, &program->ring);
  xg_trace_file_add_excerpt(&program->trace, excerpt);
  return NULL;
}

static void rank(const xg_program *program, const xg_forecast *forecast, xg_finished_trace *trace) {
  const double brief_seconds = 0.05;
  const xg_member *first = xg_member_at(&program->functions, 0);
  const xg_object *object = first->object;
  const bool is_plain = !first->id_base && !object->map->sled_count;
  const bool brief = (double)program->collector.running < brief_seconds * xg_ticks_per_second();
  trace->pid = program->pid;
  trace->is_system = is_plain && xg_is_system_path(object->path);
  trace->may_be_wrapper = is_plain && brief;
  if (trace->is_system && xg_is_shell(object->path))
    trace->rank = brief ? XG_IDLE_SHELL : XG_BUSY_SHELL;
  else if (g_strcmp0(object->identity, forecast->chief) == 0)
    trace->rank = XG_CHIEF_PROGRAM;
  else if (trace->is_system)
    trace->rank = brief ? XG_BRIEF_PROGRAM : XG_SYSTEM_PROGRAM;
}

xg_error *xg_program_finish(xg_program *program, const xg_run *run, xg_allowance *allowance) {
  if (program->settings->standby)
    return NULL;
  xg_excerpt excerpt = {.most_bytes = UINT64_MAX};
  xg_error *error =
      program->settings->ring_bytes ? write_ring(program, run->output, allowance, &excerpt) : NULL;
  if (error)
    return error;
  xg_trace_file_flush(&program->trace);
  program->cut = program->trace.failed ? program->trace.cause : program->cut;
  const bool wrapped = program->settings->ring_bytes && program->ring.dropped;
  xg_recording account = xg_program_account(program, wrapped ? &excerpt : NULL, program->cut);
  xg_locate_sites(&program->collector.site_tallies, &program->functions, &account);
  xg_list_site_places(&account, &program->collector.sampled);
  xg_trace_file_describe(&program->trace, &account);
  xg_note_omissions(&account, program->name, program->notes);
  xg_recording_clear(&account);
  xg_excerpt_clear(&excerpt);
  if (!program->collector.kept_calls || !program->trace.has_calls)
    return NULL;
  xg_finished_trace trace = {.program = g_strdup(program->name),
                             .members = g_array_ref(program->functions.members),
                             .calls =
                                 program->collector.kept_calls + program->collector.counted_calls,
                             .slowdown = xg_estimate_slowdown(&program->collector),
                             .cut = program->cut};
  XG_EACH_TRACED(id, &program->functions) {
    if (was_called(&program->functions, id))
      xg_index_add(&trace.called, id, true);
  }
  trace.sampled = program->collector.sampled;
  program->collector.sampled = (xg_index){0};
  xg_trace_file_hand_over(&program->trace, &trace);
  rank(program, run->forecast, &trace);
  xg_traces_add(run->traces, &trace);
  return NULL;
}

#include "record/program.h"

#include "record/channel.h"
#include "record/clock.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

enum { SETTLING_MICROSECONDS = 50000, PROCESSES_IN_A_ROUND = 64, SAMPLES_IN_A_ROUND = 32 };

static const double late_overhead = 0.1;

static void deliver(void *context, const xg_buffer *buffer) {
  xg_program *program = context;
  if (program->ring_bytes)
    xg_ring_add(&program->ring, buffer);
  if (!program->settings->ring_bytes && program->trace.file && !ferror(program->trace.file) &&
      fwrite(buffer->bytes, buffer->size, 1, program->trace.file) != 1)
    program->write_errno = errno;
  if (program->excerpt)
    xg_excerpt_add(program->excerpt, buffer);
}

static GArray *unwind(void *context, const GByteArray *copy) {
  const xg_program *program = context;
  return xg_unwind(program->unwinder, program->loads, copy);
}

static void close_process(void *item) {
  xg_process *process = item;
  xg_close(&process->maps);
  xg_close(&process->memory);
}

xg_error *xg_program_create(const xg_record_settings *settings, uint32_t number, const char *name,
                            const char *output, xg_program **out, int *shared) {
  xg_program *program = *out = g_new(xg_program, 1);
  *program = (xg_program){.settings = settings,
                          .number = number,
                          .name = g_strdup(name),
                          .functions.members = xg_members_create(),
                          .processes = g_array_new(FALSE, FALSE, sizeof(xg_process)),
                          .loads = g_array_new(FALSE, FALSE, sizeof(xg_load)),
                          .pids = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                          .choice = settings->choice,
                          .unsettled_at = g_get_monotonic_time(),
                          .switched_on = !settings->standby,
                          .ring_bytes = settings->standby ? 0 : settings->ring_bytes};
  g_array_set_clear_func(program->processes, close_process);
  *shared = -1;
  if (settings->mode != XG_MODE_FAST)
    return NULL;
  const double rate = xg_ticks_per_second();
  program->script =
      (xg_script){.functions = &program->functions,
                  .deliver = deliver,
                  .unwind = unwind,
                  .context = program,
                  .ticks_per_second = rate,
                  .min_ticks = (uint64_t)((double)settings->min_nanoseconds * rate / 1e9),
                  .max_depth = settings->max_depth,
                  .keeps_stacks = settings->standby || settings->ring_bytes,
                  .times_calls = settings->choice.overhead > 0 || settings->calls_before_budget,
                  .listening = !settings->standby};
  /* Writing a snapshot keeps the drain away for longer, so a server gets all the buffers. */
  const bool budgeted = settings->choice.overhead > 0 && !program->script.keeps_stacks;
  xg_error *error = xg_drain_open(&program->drain, &program->script, budgeted, shared);
  if (!error && !settings->standby && !(error = xg_staged_open(output, &program->trace)))
    xg_program_describe(program, program->trace.file, NULL);
  return error;
}

void xg_program_free(void *item) {
  xg_program *program = item;
  xg_ring_clear(&program->ring);
  xg_staged_close(&program->trace);
  xg_unwinder_free(program->unwinder);
  xg_drain_close(&program->drain);
  xg_script_clear(&program->script);
  g_array_unref(program->pids);
  g_array_unref(program->loads);
  g_array_unref(program->processes);
  xg_functions_clear(&program->functions);
  g_free(program->name);
  g_free(program);
}

static xg_process *process_at(const xg_program *program, guint index) {
  return &g_array_index(program->processes, xg_process, index);
}

xg_process *xg_program_process(const xg_program *program, pid_t pid) {
  for (guint i = program->processes->len; i-- > 0;)
    if (process_at(program, i)->pid == pid)
      return process_at(program, i);
  return NULL;
}

/* One that has dropped its privileges can no longer open its own memory, so the first is kept. */
xg_process *xg_program_meet(xg_program *program, xg_process process, uint32_t own_pid) {
  xg_process *known = xg_program_process(program, process.pid);
  if (known && known->number == process.number && (known->memory >= 0 || process.memory < 0)) {
    close_process(&process);
    return known;
  }
  g_array_append_vals(program->pids, &own_pid, program->settings->mode != XG_MODE_FAST);
  g_array_append_val(program->processes, process);
  return process_at(program, program->processes->len - 1);
}

/* The memory of a process that has ended or called exec reads as empty, and not as unmapped. */
static bool has_ended(const xg_process *process) {
  if (process->memory >= 0)
    return pread(process->memory, &(char){0}, 1, 0) == 0;
  return kill(process->pid, 0) != 0 && errno == ESRCH;
}

static void look_at_process(xg_process *process) {
  if (process->seen_gone)
    return;
  const uint64_t before = xg_ticks();
  if (has_ended(process))
    process->seen_gone = xg_ticks();
  else
    process->seen_alive = before;
}

/* Nothing tells us of a kill or an exec, and open calls last until then. So we look often. */
static void look_at_processes(xg_program *program) {
  const guint count = program->processes->len;
  for (guint i = 0; i < MIN(count, PROCESSES_IN_A_ROUND); i++)
    look_at_process(process_at(program, program->next_process++ % count));
}

/* NULL if it is unknown, or in another namespace, where a thread's id means nothing to us. */
static xg_process *process_of(const xg_program *program, const xg_slot *slot) {
  xg_process *process = xg_program_process(program, (pid_t)slot->pid);
  return process && process->number == slot->process ? process : NULL;
}

static bool sample_thread(const xg_program *program, const xg_drained *thread) {
  const xg_process *process = process_of(program, xg_drain_slot(&program->drain, thread));
  if (!process || process->seen_gone)
    return false;
  xg_scribe_sample(thread->scribe);
  return true;
}

static void sample_silent_threads(xg_program *program) {
  const xg_drain *drain = &program->drain;
  const uint64_t now = xg_ticks();
  for (uint32_t i = 0, taken = 0; i < drain->thread_count && taken < SAMPLES_IN_A_ROUND; i++) {
    const xg_drained *thread = &drain->threads[program->next_thread++ % drain->thread_count];
    if (thread->scribe && xg_scribe_wants_sample(thread->scribe, now))
      taken += sample_thread(program, thread);
  }
}

static bool is_thread_gone(const void *context, const xg_slot *slot) {
  const xg_process *process = process_of(context, slot);
  return process && tgkill(process->pid, (pid_t)slot->tid, 0) != 0 && errno == ESRCH;
}

bool xg_program_is_alive(xg_program *program) {
  GArray *ended = g_array_new(FALSE, FALSE, sizeof(xg_process));
  for (guint i = program->processes->len; i-- > 0;) {
    look_at_process(process_at(program, i));
    if (process_at(program, i)->seen_gone) {
      g_array_append_vals(ended, process_at(program, i), 1);
      g_array_remove_index(program->processes, i);
    }
  }
  if (ended->len && program->drain.arena)
    xg_drain_all(&program->drain);
  for (guint i = 0; i < ended->len && program->drain.arena; i++) {
    const xg_process *process = &g_array_index(ended, xg_process, i);
    xg_drain_forget(&program->drain, process->number, process->seen_alive, process->seen_gone);
  }
  g_array_unref(ended);
  if (program->drain.arena)
    xg_drain_sweep(&program->drain, is_thread_gone, program);
  return !program->drain.arena || xg_drain_is_used(&program->drain);
}

static xg_switching judge_all(const void *context, uint32_t id) {
  const xg_program *program = context;
  bool on = program->switched_on && (!id || xg_is_traced(xg_traced_of(&program->functions, id)));
  return on ? XG_SWITCH_ON : XG_SWITCH_OFF;
}

static xg_switching judge_changed(const void *context, uint32_t id) {
  const xg_traced *function =
      id ? xg_traced_of(&((const xg_program *)context)->functions, id) : NULL;
  return function && function->changed ? judge_all(context, id) : XG_LEAVE;
}

void xg_program_align_load(xg_program *program, const xg_process *process, const xg_load *load) {
  program->ever_switched |= program->switched_on;
  if (program->ever_switched)
    xg_patch_switch(process->memory, load, judge_all, program);
}

/* A process that is unloading code is aligned when it has done so. */
static void switch_process(xg_program *program, const xg_process *process, xg_switch_judge *judge) {
  for (guint i = 0; i < program->loads->len && !process->unloading && program->ever_switched; i++) {
    const xg_load *load = &g_array_index(program->loads, xg_load, i);
    if (xg_patch_is_installed(process->memory, load))
      xg_patch_switch(process->memory, load, judge, program);
  }
}

void xg_program_align(xg_program *program, const xg_process *process) {
  switch_process(program, process, judge_all);
}

/* Those that are switched on already go on storing events. */
static void switch_processes(xg_program *program, xg_switch_judge *judge) {
  for (guint i = 0; i < program->processes->len; i++) {
    switch_process(program, process_at(program, i), judge);
    xg_drain_round(&program->drain, false);
  }
}

void xg_program_switch_on(xg_program *program, xg_choice choice) {
  program->choice = choice;
  for (guint i = 0; i < program->processes->len && !program->unwinder; i++)
    program->unwinder =
        xg_unwinder_create(process_at(program, i)->maps, process_at(program, i)->pid);
  program->switched_on = program->ever_switched = true;
  switch_processes(program, judge_all);
  xg_script *script = &program->script;
  script->ticks_per_second = xg_ticks_per_second();
  script->times_calls = choice.overhead > 0;
  script->listening = true;
  program->budget = (xg_budget){script->running, 0};
  program->drain.arena->generation = ++script->generation;
}

void xg_program_switch_off(xg_program *program) {
  program->script.listening = program->switched_on = false;
  program->choice = program->settings->choice;
  switch_processes(program, judge_all);
}

/* 0 while there is no budget. */
static double allowed_overhead(const xg_program *program) {
  const uint64_t first_calls = program->settings->calls_before_budget;
  const bool late = !program->choice.overhead && first_calls && program->script.calls > first_calls;
  return late ? late_overhead : program->choice.overhead;
}

size_t xg_program_work(xg_program *program, bool thorough) {
  const xg_script *script = &program->script;
  if (!program->drain.arena)
    return 0;
  if (script->listening)
    look_at_processes(program);
  size_t events = xg_drain_round(&program->drain, thorough);
  if (thorough && script->listening)
    sample_silent_threads(program);
  if (program->write_errno && program->switched_on && !program->excerpt)
    xg_program_switch_off(program);
  const double overhead = allowed_overhead(program);
  if (events && overhead > 0 && script->listening &&
      xg_budget_enforce(&program->budget, &program->functions, overhead, script->running,
                        script->call_cost)) {
    program->unsettled_at = g_get_monotonic_time();
    switch_processes(program, judge_changed);
    XG_EACH_TRACED(id, &program->functions) {
      xg_traced_of(&program->functions, id)->changed = false;
    }
  }
  return events;
}

/* Returns false when it is time to drain again. */
static bool look_up_lines(xg_program *program, const xg_member *member, gint64 until) {
  xg_map *map = member->object->map;
  for (xg_map_function *each = map->functions; each < map->functions + map->function_count;
       each++) {
    if (each->located || !xg_traced_of(&program->functions, member->id_base + each->id)->calls)
      continue;
    xg_map_location(map, each);
    xg_map_calls(map, each);
    if (g_get_monotonic_time() > until)
      return false;
  }
  return true;
}

bool xg_program_prepare_names(xg_program *program, gint64 until) {
  const GArray *members = program->functions.members;
  bool done = true;
  /* Loading a large unit's lines cannot be interrupted, and would hold up the budget. */
  if (program->script.times_calls && until < program->unsettled_at + SETTLING_MICROSECONDS)
    return true;
  for (guint i = 0; i < members->len && done && program->trace.file && !program->ring_bytes; i++)
    done = look_up_lines(program, &g_array_index(members, xg_member, i), until);
  return done;
}

/* Learns how each thread is doing now, and takes its events up to then. */
static void catch_up(xg_program *program) {
  xg_drain_all(&program->drain);
  for (guint i = 0; i < program->processes->len; i++)
    look_at_process(process_at(program, i));
  XG_EACH_DRAINED(thread, &program->drain) {
    sample_thread(program, thread);
  }
  xg_drain_all(&program->drain);
}

static xg_known_end end_of(const xg_program *program, const xg_drained *thread) {
  const uint32_t number = xg_drain_slot(&program->drain, thread)->process;
  xg_known_end end = xg_drain_end_of(&program->drain, thread);
  for (guint i = 0; i < program->processes->len; i++) {
    if (process_at(program, i)->number == number) {
      end.seen_alive = process_at(program, i)->seen_alive;
      end.seen_gone = process_at(program, i)->seen_gone;
    }
  }
  return end;
}

void xg_program_end_threads(xg_program *program) {
  catch_up(program);
  XG_EACH_DRAINED(thread, &program->drain) {
    xg_scribe_end(thread->scribe, end_of(program, thread));
  }
}

void xg_program_end_excerpt(xg_program *program, xg_excerpt *excerpt) {
  catch_up(program);
  XG_EACH_DRAINED(thread, &program->drain) {
    xg_scribe_prepare_cut(thread->scribe, end_of(program, thread));
  }
  if (program->excerpt != excerpt)
    xg_excerpt_add_ring(excerpt, &program->ring);
  XG_EACH_DRAINED(thread, &program->drain) {
    xg_buffer last;
    if (xg_scribe_cut(thread->scribe, end_of(program, thread), &last))
      xg_excerpt_add(excerpt, &last);
  }
}

static char *describe_loss(const xg_program *program) {
  const xg_arena *arena = program->drain.arena;
  for (guint i = 0; i < program->processes->len && program->settings->standby; i++)
    if (process_at(program, i)->memory < 0)
      return g_strdup_printf("process %d was not traced, as it forbids access to its memory",
                             process_at(program, i)->pid);
  if (arena->closed)
    return g_strdup("record stood still for too long, so the program went on without it");
  if (!arena->lost_threads)
    return NULL;
  return g_strdup_printf(
      "%u threads were not traced: over %d ran at once, or they may not use rseq",
      arena->lost_threads, XG_MOST_LIVE_THREADS);
}

static char *pattern_of(const xg_pattern *regex) {
  return regex ? g_strdup(xg_pattern_text(regex)) : NULL;
}

void xg_program_describe(xg_program *program, FILE *log, const xg_excerpt *part) {
  xg_recording recording = {
      .ours = true,
      .overhead_per_call = (double)program->script.call_cost,
      .left_out_ids = xg_functions_left_out(&program->functions),
      .min_duration_ns = program->settings->min_nanoseconds,
      .max_depth = program->settings->max_depth,
      .only = pattern_of(program->choice.only),
      .skip = pattern_of(program->choice.skip),
      .lost = describe_loss(program),
      .partial = part,
      .times_open_calls = true,
      .began = part ? part->began : 0,
      .ended = part && program->processes->len && !program->script.stop_time ? xg_ticks() : 0};
  xg_fdr_write_header(log);
  xg_fdr_write_recording(log, &recording);
  xg_recording_clear(&recording);
}

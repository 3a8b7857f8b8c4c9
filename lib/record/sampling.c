/* Chooses how a program is sampled, and unwinds its stacks. */
#include "record/program.h"

#include "record/sample/allowed.h"
#include "record/tracee/process.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { DESCRIPTORS_FOR_UNWINDING = 64, FIRST_PATIENCE_MICROSECONDS = 20000 };

static const double negligible_loss = 0.02;

/* 0 if we may not look. */
static ino_t executable_of(pid_t pid) {
  char path[32];
  struct stat file;
  g_snprintf(path, sizeof path, "/proc/%d/exe", pid);
  return stat(path, &file) == 0 ? file.st_ino : 0;
}

/* On standby no process tells us of itself, so those that run the same file are asked. */
static GArray *list_processes(const xg_program *program) {
  GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
  if (!program->settings->standby)
    return g_array_append_val(pids, program->pid);
  GPtrArray *paths = xg_list_folder("/proc");
  for (guint i = 0; i < paths->len; i++) {
    const pid_t pid = (pid_t)strtol(strrchr(paths->pdata[i], '/') + 1, NULL, 10);
    if (pid > 0 && (pid == program->pid || executable_of(pid) == program->sampling.executable) &&
        xg_program_has_process(program, pid))
      g_array_append_val(pids, pid);
  }
  g_ptr_array_unref(paths);
  return pids;
}

void xg_program_prepare_sampling(xg_program *program, xg_perf *perf, const xg_arrival *arrival) {
  const pid_t pid = arrival->tracee->pid;
  /* In a namespace of its own, its threads' ids are not those that perf events report. */
  program->sampling = (xg_sampling){.perf = (pid_t)arrival->notice->pid == pid ? perf : NULL,
                                    .executable = executable_of(pid),
                                    .patience = FIRST_PATIENCE_MICROSECONDS};
  const xg_mapping *runtime =
      xg_mapping_at(arrival->tracee->mappings, arrival->tracee->hooks[XG_HOOK_EVENT]);
  program->collector.recorder_code = g_array_new(FALSE, FALSE, sizeof(xg_address_range));
  if (!runtime)
    return;
  /* A thread that is at that address is in a system call of its own. */
  const uint64_t in_call = arrival->tracee->hooks[XG_HOOKS_AFTER_SYSTEM_CALL];
  xg_program_add_recorder_code(program, runtime->start, in_call - runtime->start);
  xg_program_add_recorder_code(program, in_call + 1, runtime->end - in_call - 1);
}

void xg_program_add_recorder_code(xg_program *program, uint64_t start, uint64_t size) {
  g_array_append_vals(program->collector.recorder_code, &(xg_address_range){start, start + size},
                      1);
}

/* Where every call is timed, only the switch records are wanted. */
void xg_program_start_sampling(xg_program *program) {
  xg_sampling *sampling = &program->sampling;
  const bool samples = xg_counts(program->settings, &program->choice);
  GArray *pids = list_processes(program);
  sampling->watch = sampling->perf ? xg_perf_watch_open(sampling->perf, pids, samples) : NULL;
  g_array_unref(pids);
  sampling->kind = !samples             ? XG_NO_SAMPLER
                   : sampling->watch    ? XG_PERF_SAMPLER
                   : xg_why_no_timers() ? XG_NO_SAMPLER
                                        : XG_TIMER_SAMPLER;
  program->drain.arena.controls->wants_timers = sampling->kind == XG_TIMER_SAMPLER;
  program->drain.arena.controls->sees_calls = true;
  program->collector.unsampled = 0;
  XG_EACH_TRACED(id, &program->functions) {
    xg_traced_of(&program->functions, id)->holds_unsampled = false;
  }
  xg_drain_set_sampler(&program->drain, sampling->watch,
                       sampling->kind ? XG_SAMPLED : XG_UNSAMPLED_SYSTEM);
}

void xg_program_stop_sampling(xg_program *program) {
  xg_sampling *sampling = &program->sampling;
  if (program->drain.arena.controls) {
    program->drain.arena.controls->wants_timers = false;
    program->drain.arena.controls->sees_calls = false;
    xg_drain_set_sampler(&program->drain, NULL, XG_SAMPLED);
  }
  sampling->loss = sampling->watch ? xg_perf_watch_loss(sampling->watch) : sampling->loss;
  g_clear_pointer(&sampling->watch, xg_perf_watch_close);
  if (sampling->perf && program->settings->standby)
    xg_perf_rest(sampling->perf);
}

static const char *cause_of(xg_unsampled why) {
  static const char *const causes[XG_UNSAMPLED_KINDS] = {
      [XG_UNSAMPLED_UNKNOWN] = "a process namespace or a seccomp filter hides their ids",
      [XG_UNSAMPLED_LIBRARY] =
          "a timer goes unnoticed only in a program that is started with glibc",
      [XG_UNSAMPLED_SIGNAL] = "the program blocks or handles the timer's signal",
      [XG_UNSAMPLED_STACK] = "their alternate signal stacks are too small or in a function's frame",
      [XG_UNSAMPLED_FILTER] = "a seccomp filter forbids the timer",
      [XG_UNSAMPLED_ROOM] = "there was no room for more timers"};
  return why == XG_UNSAMPLED_SYSTEM ? xg_why_no_timers() : causes[why];
}

char *xg_program_describe_sampling(const xg_program *program, xg_recording *account) {
  const xg_sampling *sampling = &program->sampling;
  const unsigned unsampled = program->collector.unsampled;
  account->sampler = sampling->kind;
  account->unsampled_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  XG_EACH_TRACED(id, &program->functions) {
    g_array_append_vals(account->unsampled_ids, &id,
                        xg_traced_of(&program->functions, id)->holds_unsampled);
  }
  const double loss = sampling->watch ? xg_perf_watch_loss(sampling->watch) : sampling->loss;
  const char *cause = unsampled ? cause_of((xg_unsampled)g_bit_nth_lsf(unsampled, -1)) : NULL;
  if (cause)
    return g_strdup_printf(
        "some threads have no samples, so counted functions' time stays with "
        "their timed callers: %s%s",
        sampling->kind == XG_PERF_SAMPLER ? "" : "there are no perf events, and ", cause);
  return loss > negligible_loss
             ? g_strdup_printf("record fell behind, and lost %.0f%% of the kernel's samples and "
                               "switch records",
                               100 * loss)
             : NULL;
}

/* The present mappings know of more libraries, and of the files that have been replaced. */
void xg_program_make_unwinder(xg_program *program) {
  if (program->unwinder || !program->mappings)
    return;
  GArray *present = xg_mappings_of(program->pid);
  const bool usable = xg_mappings_share(present, program->drain.arena.inode);
  program->unwinder =
      xg_unwinder_create(usable ? present : program->mappings, program->pid, &program->functions);
  program->sampling.unwinder_made_at = g_get_monotonic_time();
  g_array_unref(present);
}

GArray *xg_program_unwind(void *context, const GByteArray *copy) {
  xg_program *program = context;
  xg_program_make_unwinder(program);
  return program->unwinder ? xg_unwind(program->unwinder, copy)
                           : g_array_new(FALSE, FALSE, sizeof(xg_inherited));
}

char *xg_program_name_data(void *context, uint64_t address) {
  const xg_program *program = context;
  return program->unwinder ? xg_name_data(program->unwinder, address) : NULL;
}

/* Unknown code may be a library that has come since. It may also be a JIT's, so we ask ever more
 * rarely. */
size_t xg_program_walk(void *context, const xg_sampled_stack *stack, const uint32_t *top_sp,
                       xg_walked_frame *frames, size_t most) {
  xg_program *program = context;
  xg_sampling *sampling = &program->sampling;
  const uint64_t address = stack->head.registers[XG_RIP];
  if (program->unwinder && !xg_unwinder_knows(program->unwinder, address) &&
      !xg_function_at(&program->functions, address) &&
      g_get_monotonic_time() > sampling->unwinder_made_at + sampling->patience) {
    g_clear_pointer(&program->unwinder, xg_unwinder_free);
    sampling->patience *= 2;
  }
  if (!program->unwinder && xg_has_descriptors(DESCRIPTORS_FOR_UNWINDING))
    xg_program_make_unwinder(program);
  return program->unwinder ? xg_walk_stack(program->unwinder, stack, top_sp, frames, most) : 0;
}

/* One start of a program under our recorder, with the processes that it forks. It
 * makes one trace. */
#ifndef XG_RECORD_PROGRAM_H
#define XG_RECORD_PROGRAM_H

#include "record/backend.h"
#include "record/collect/drain.h"
#include "record/output/ring_copy.h"
#include "record/policy/budget.h"
#include "record/policy/counting.h"
#include "record/sites/libraries.h"
#include "record/sites/system_calls/seen_calls.h"
#include "record/tracee/unwind.h"

typedef struct {
  xg_perf *perf;        /* borrowed; NULL if perf events cannot serve */
  xg_perf_watch *watch; /* or NULL */
  xg_sampler_kind kind;
  double loss; /* of the last watch */
  ino_t executable;
  gint64 unwinder_made_at, patience;
} xg_sampling;

typedef struct {
  const xg_record_settings *settings;
  xg_notes *notes;
  uint32_t number;
  char *name;
  pid_t pid; /* of its first process */
  xg_functions functions;
  xg_libraries libraries;
  GPtrArray *images; /* of xg_image */
  GArray *mappings;  /* at its latest load */
  xg_unwinder *unwinder;

  xg_collector collector;
  xg_drain drain;
  xg_sampling sampling;
  xg_choice choice; /* borrowed */
  xg_counting_policy counting;
  xg_budget budget;
  gint64 unsettled_at; /* when it began, or a function last changed its mode */
  gint64 next_look_for_code, began;
  bool makes_code; /* it has some that comes from no file */
  bool may_cancel; /* it was entered by ptrace, and may call pthread_cancel */
  bool switched_on;
  const char *cut;     /* why tracing has stopped for good, or NULL */
  GPtrArray *refusals; /* texts: the code that could not be patched */

  /* Where buffers go. */
  xg_trace_file trace; /* open while it is being written */
  xg_ring ring;
  xg_ring_copy ring_copy;
  uint64_t ring_bytes; /* 0 if there is no ring */
  xg_excerpt *excerpt;
} xg_program;

/* program.c */

/* Makes the arriving process its first. Free it even after an error. */
xg_error *xg_program_create(const xg_run *run, xg_allowance *allowance, xg_perf *perf,
                            const xg_arrival *arrival, xg_program **out);
void xg_program_free(void *item);
bool xg_program_has_process(const xg_program *program, pid_t pid);

/* Drains, and keeps to the budget and the allowance. Returns how many events there were. */
size_t xg_program_work(xg_program *program, bool thorough);
/* Makes the trace on disk usable as it is, in case we are killed. */
void xg_program_checkpoint(xg_program *program);
/* Uses spare time for what would otherwise delay the end. False if the time ran out. */
bool xg_program_prepare_names(xg_program *program, gint64 until);
/* Drains all, and ends the threads that are left in the log. */
void xg_program_end_threads(xg_program *program);
/* Adds what the excerpt lacks of the ring, unless it is being fed, and ends all threads in it. */
void xg_program_end_excerpt(xg_program *program, xg_excerpt *excerpt);
/* After xg_program_end_threads. Moves its trace, if it has any calls, to the run's. */
xg_error *xg_program_finish(xg_program *program, const xg_run *run, xg_allowance *allowance);

/* patching.c */

xg_error *xg_program_add_object(xg_program *program, const xg_arrival *arrival,
                                xg_call_sites *call_sites);
/* Looks for code that a JIT compiler has made, ever less often. */
void xg_program_look_for_made_code(xg_program *program);
/* Where a thread must go on that was at that address before the code was patched. */
uint64_t xg_program_moved(const xg_program *program, uint64_t address);
/* On standby, after the functions have been chosen. */
xg_error *xg_program_replace_probes(xg_program *program, xg_probe_specs *specs, xg_notes *notes);
/* Makes all sites agree with what is to be traced. */
void xg_program_switch(xg_program *program);
/* Starts tracing the functions that are chosen, inside running calls. */
void xg_program_switch_on(xg_program *program, xg_choice choice);
void xg_program_switch_off(xg_program *program);
bool xg_program_returns_from_signal(void *context, uint64_t address);

/* sampling.c */

void xg_program_prepare_sampling(xg_program *program, xg_perf *perf, const xg_arrival *arrival);
/* Samples in that code are not the program's. */
void xg_program_add_recorder_code(xg_program *program, uint64_t start, uint64_t size);
void xg_program_start_sampling(xg_program *program);
void xg_program_stop_sampling(xg_program *program);
/* Fills in the account's part on sampling. Returns a text on what is missing, or NULL. */
char *xg_program_describe_sampling(const xg_program *program, xg_recording *account);
void xg_program_make_unwinder(xg_program *program);
/* As xg_unwind, xg_walk_stack and xg_name_data, for the collector. */
GArray *xg_program_unwind(void *context, const GByteArray *copy);
size_t xg_program_walk(void *context, const xg_sampled_stack *stack, const uint32_t *top_sp,
                       xg_walked_frame *frames, size_t most);
char *xg_program_name_data(void *context, uint64_t address);

/* account.c */

/* What the trace says of its recording. `part` is NULL for a whole run, and `cut` unless the trace
 * ends early. Clear the result. */
xg_recording xg_program_account(const xg_program *program, const xg_excerpt *part, const char *cut);
/* Tells the user what the account says is missing. */
void xg_note_omissions(const xg_recording *account, const char *program, xg_notes *notes);

#endif

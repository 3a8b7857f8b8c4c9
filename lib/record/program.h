/* One start of an instrumented program, with the processes that it forks. It makes one trace. */
#ifndef XG_RECORD_PROGRAM_H
#define XG_RECORD_PROGRAM_H

#include "record/code/mappings.h"
#include "record/stream/budget.h"
#include "record/stream/drain.h"
#include "record/stream/ring.h"
#include "support/output.h"

typedef struct {
  uint32_t number; /* in the arena */
  pid_t pid;
  int maps, memory;               /* -1 if it could not open them */
  unsigned unloading;             /* calls of dlclose that are under way */
  uint64_t seen_alive, seen_gone; /* ticks, or 0 */
} xg_process;

typedef struct {
  const xg_record_settings *settings;
  uint32_t number;
  char *name;
  xg_functions functions;
  GArray *processes, *loads;
  GArray *pids; /* that its processes have had, as they see them */

  /* With our recorder. */
  xg_script script;
  xg_drain drain;
  xg_choice choice; /* borrowed */
  xg_budget budget;
  gint64 unsettled_at; /* when it began, or the budget last left a function out */
  xg_unwinder *unwinder;
  bool switched_on, ever_switched;
  uint32_t next_process, next_thread; /* where looking at them goes on */

  /* Where buffers go. */
  xg_staged trace;
  int write_errno;
  xg_ring ring;
  uint64_t ring_bytes; /* 0 if there is no ring */
  xg_excerpt *excerpt;
} xg_program;

/* `output` tells where its trace will lie. Free it even after an error. *shared is the arena for
 * the process, or -1. */
xg_error *xg_program_create(const xg_record_settings *settings, uint32_t number, const char *name,
                            const char *output, xg_program **out, int *shared);
void xg_program_free(void *item);

/* Takes over the descriptors. The result moves when a process is added or removed. */
xg_process *xg_program_meet(xg_program *program, xg_process process, uint32_t own_pid);
xg_process *xg_program_process(const xg_program *program, pid_t pid);
/* Forgets the processes that have ended. False if none is left. */
bool xg_program_is_alive(xg_program *program);

/* Makes a process's sites agree with what is to be traced. */
void xg_program_align(xg_program *program, const xg_process *process);
/* The same for a new load. */
void xg_program_align_load(xg_program *program, const xg_process *process, const xg_load *load);
/* Starts tracing the functions that are chosen, inside running calls. */
void xg_program_switch_on(xg_program *program, xg_choice choice);
void xg_program_switch_off(xg_program *program);

/* Drains, and keeps to the budget. Returns how many events there were. */
size_t xg_program_work(xg_program *program, bool thorough);
/* Uses spare time for what would otherwise delay the end. False if the time ran out. */
bool xg_program_prepare_names(xg_program *program, gint64 until);
/* Drains all, and ends the threads that are left in the log. */
void xg_program_end_threads(xg_program *program);
/* Adds what the excerpt lacks of the ring, unless it is being fed, and ends all threads in it. */
void xg_program_end_excerpt(xg_program *program, xg_excerpt *excerpt);
/* Adds a log's header and account, or brings them up to date. `part` is NULL for a whole run. */
void xg_program_describe(xg_program *program, FILE *log, const xg_excerpt *part);

#endif

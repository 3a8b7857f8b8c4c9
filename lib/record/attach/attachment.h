/* Changes a running process, in three short pauses: to put the runtime in, to give it the code that
 * has been planned meanwhile, and to put everything back.
 *
 * - A thread that is inside a window, now or when a signal's handler returns, is moved to the
 *   trampoline.
 * - The old code is moved aside by mremap and moved back, so that no write has to be forced.
 * - An attachment takes the place of earlier ones with the same digest, so that stubs do not
 *   pile up.
 * - Root reads the process's seccomp filter for the runtime's verdict, and suspends it for the
 *   borrowed thread while that runs only our code.
 * - If the keeper is killed between pauses, tracing stops, and the next snapshot puts the code
 *   back. */
#ifndef XG_RECORD_ATTACH_ATTACHMENT_H
#define XG_RECORD_ATTACH_ATTACHMENT_H

#include "record/ptrace/inject.h"
#include "record/tracee/tracee.h"
#include "support/notes.h"

/* Set the pid, and zero the rest. */
typedef struct {
  pid_t pid;
  xg_injected target;
  xg_listeners listeners;
  xg_notice notice;                /* that the runtime sent */
  uint64_t arena_inode;            /* once it has been given one */
  gint64 paused_at, longest_pause; /* in microseconds */
} xg_attachment;

/* pause.c. End a pause even after an error. */

xg_error *xg_begin_pause(xg_attachment *attachment, pid_t pid);
void xg_end_pause(xg_attachment *attachment);

/* enter.c */

/* Also clears away what an earlier attachment could not. */
xg_error *xg_enter_process(xg_attachment *attachment);

/* commit.c */

/* Begins a plan in which the stubs of earlier attachments count as free space. */
void xg_begin_plan(const xg_attachment *attachment, xg_order_plan *plan);
/* Whether each of those that the plan overlaps is just what it would map there. Else they no longer
 * count as free, and the plan is to be made again. */
bool xg_plan_fits(const xg_attachment *attachment, xg_order_plan *plan);

/* Where a thread that is at that address of the old code must go on. */
typedef uint64_t xg_code_mover(void *context, uint64_t address);
/* If it fails, the code is as it was. *is_stale says that the mappings have changed meanwhile. */
xg_error *xg_commit_plan(xg_attachment *attachment, const xg_order_plan *plan, xg_code_mover *move,
                         void *context, bool *is_stale);

/* restore.c. Tracing must be off. */

/* Puts the code of one process back, and unmaps what it can. */
xg_error *xg_restore_process(xg_attachment *attachment, pid_t pid);
/* The same for the process and those that it has forked meanwhile. */
void xg_restore_all(xg_attachment *attachment, xg_notes *notes);

#endif

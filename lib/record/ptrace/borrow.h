/* Makes a stopped thread run system calls and code of ours, and gives it back unchanged. */
#ifndef XG_RECORD_PTRACE_BORROW_H
#define XG_RECORD_PTRACE_BORROW_H

#include "record/ptrace/stop.h"
#include "runtime/seccomp.h"

/* Zeroed is none. */
typedef struct {
  pid_t pid;
  xg_stopped_thread *thread;
  uint64_t instruction; /* the address of a `syscall` */
  uint64_t signal_mask;
  bool at_system_call; /* and not at a stop from which the kernel would make one again */
  bool owes_stop;      /* a SIGSTOP came meanwhile */
} xg_borrowed;

/* What the seccomp filters of all its threads forbid. An error if one cannot be read. */
xg_error *xg_read_filters(const xg_stopped *process, xg_purposes *forbidden);
/* The offset from the thread pointer of each thread's area for rseq, or 0 if they do not agree. */
int64_t xg_find_rseq_offset(const xg_stopped *process);

/* It takes a thread whose filters cannot harm it, unless the caller has `judged` them. Give it back
 * even after an error. */
xg_error *xg_borrow_thread(const xg_stopped *process, bool judged, xg_borrowed *borrowed);
void xg_give_back(xg_borrowed *borrowed);

/* Returns a negative errno if it fails. */
int64_t xg_borrowed_call(xg_borrowed *borrowed, long number,
                         const uint64_t arguments[XG_CALL_ARGUMENTS]);
/* Lets it run from `entry`, with those bases of %fs and %gs, until xg_halt_borrowed. */
bool xg_run_borrowed(xg_borrowed *borrowed, uint64_t entry, uint64_t fs_base, uint64_t gs_base);
/* False once it has crashed or ended. */
bool xg_borrowed_runs(xg_borrowed *borrowed);
void xg_halt_borrowed(xg_borrowed *borrowed);

#endif

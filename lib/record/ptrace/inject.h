/* Puts the runtime into a stopped process without a loader, and has it do tasks. */
#ifndef XG_RECORD_PTRACE_INJECT_H
#define XG_RECORD_PTRACE_INJECT_H

#include "record/channel.h"
#include "record/ptrace/borrow.h"
#include "runtime/injection.h"
#include "runtime/messages.h"

/* A stopped process, with the runtime if it has one. Zeroed is running. */
typedef struct {
  xg_stopped process;
  xg_borrowed borrowed;
  uint64_t base;          /* of the runtime, or 0 */
  uint64_t code_end;      /* of the runtime */
  xg_injection injection; /* a copy, which a task takes in and brings back */
} xg_injected;

/* Why no process can be entered on this system, or NULL. */
const char *xg_why_no_injection(void);

/* Once `process` is stopped: borrows a thread as xg_borrow_thread does, and finds the runtime. */
xg_error *xg_injected_open(xg_injected *target, bool judged);
/* Lets the process go on. */
void xg_injected_close(xg_injected *target);
/* Maps the runtime if the process lacks it, and else clears all its memory but the xg_injection. */
xg_error *xg_inject_runtime(xg_injected *target);
/* Makes every thread look for its storage anew, and gives one that has no thread pointer ours. */
void xg_prepare_threads(xg_injected *target);

uint64_t xg_injection_address(const xg_injected *target, size_t offset);
bool xg_load_injection(xg_injected *target);
bool xg_save_injection(const xg_injected *target);

/* Gives the orders for a notice, and takes over `maps`. */
typedef void xg_notice_handler(void *context, int connection, xg_notice *notice, int maps);

/* XG_TASK_START. The runtime reaches us through `listeners`, which its setting must name. Other
 * clients of those go to `defer`, or are turned away if that is NULL. */
typedef struct {
  const xg_listeners *listeners;
  xg_notice_handler *answer;
  void (*defer)(void *context, int connection);
  void *context;
} xg_reception;

xg_error *xg_start_runtime(xg_injected *target, const xg_reception *reception);
/* Any other task. */
xg_error *xg_run_task(xg_injected *target, xg_task task);
/* XG_TASK_RELEASE, after which the runtime is as new. */
xg_error *xg_release_runtime(xg_injected *target);

#endif

/* The part of the runtime that belongs to being put in by ptrace. With it, the runtime is a file
 * that imports nothing, which `record` maps itself. It borrows preload/'s notices and orders. */
#ifndef XG_RUNTIME_INJECTED_INJECTED_H
#define XG_RUNTIME_INJECTED_INJECTED_H

#include "runtime/injection.h"
#include "runtime/trace/thread.h"

#pragma GCC visibility push(hidden)

/* tasks.c */

extern xg_injection xg_injected;
/* entry.S calls it in a borrowed thread, on a stack of our own. */
__attribute__((noreturn)) void xg_do_task(void);

/* acts.c */

/* Uses the area for rseq that the first thread was about to register, if it has done so. */
void xg_adopt_rseq(void);

/* storage.c */

extern const ptrdiff_t xg_thread_in_storage;
void xg_release_storage(void);
/* For a hook that finds %gs to be another thread's. False if its event is to be dropped. */
bool xg_claim_for_hook(void);

#pragma GCC visibility pop

#endif

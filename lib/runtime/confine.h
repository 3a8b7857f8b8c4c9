/* Sees a system call by which the program confines itself, just before it is made. */
#ifndef XG_RUNTIME_CONFINE_H
#define XG_RUNTIME_CONFINE_H

#include "runtime/kernel.h"

#pragma GCC visibility push(hidden)

/* It ignores all but prctl and seccomp, whose first three arguments it reads. */
void xg_see_system_call(long number, const uint64_t *arguments);
/* For code that may install any filter, at any time. */
void xg_assume_confinement(void);

/* Whoever puts the runtime in a process provides this. It comes before each filter, with what that
 * forbids. */
void xg_announce_filter(xg_calls forbidden);

#pragma GCC visibility pop

#endif

/* Sees a system call by which the program confines itself, just before it is made. */
#ifndef XG_RUNTIME_CONFINE_H
#define XG_RUNTIME_CONFINE_H

#include "runtime/kernel.h"

#pragma GCC visibility push(hidden)

/* It ignores all but prctl and seccomp, whose first three arguments it reads. */
void xg_see_system_call(long number, const uint64_t *arguments);
/* For a filter that forbids those calls. */
void xg_confine(xg_purposes forbidden, bool all_threads);

/* Whoever puts the runtime in a process provides these two. The first is what a guard calls. The
 * second comes before each filter, with what that forbids. */
void xg_see_guarded_call(long number, const uint64_t *arguments);
void xg_announce_filter(xg_purposes forbidden);

#pragma GCC visibility pop

#endif

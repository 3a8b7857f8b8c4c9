/* The runtime's system calls. It makes them itself, so that the program cannot stand in for them,
 * errno stays as it is, and no vector register is used. */
#ifndef XG_RUNTIME_KERNEL_H
#define XG_RUNTIME_KERNEL_H

#include "runtime/seccomp.h"

#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

/* Returns a negative errno if it fails. */
long xg_system_call(long number, long a, long b, long c, long d, long e, long f);
/* The same, but it gives -EPERM for a call that the thread's seccomp filters forbid. */
long xg_checked_call(long number, long a, long b, long c, long d, long e, long f);

#define XG_SYSTEM_CALL(...) XG_PADDED_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define XG_PADDED_CALL(number, a, b, c, d, e, f, ...)                                              \
  xg_checked_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* Another thread may be about to confine this one. So each call is made between these two, and only
 * if the first returns true, which grants XG_CALLS_BASIC until the second. */
bool xg_begin_system_calls(void);
void xg_end_system_calls(void);
/* In the child of a fork, where no other thread is making any. */
void xg_reset_system_calls(void);

/* What a thread's filters forbid. Zeroed, it is not known whose filters the thread has inherited.
 */
typedef struct {
  bool known;
  xg_purposes forbidden;
} xg_confinement;

/* Whoever puts the runtime in a process provides this. */
xg_confinement *xg_own_confinement(void);

xg_purposes xg_forbidden_calls(void); /* to this thread */
xg_purposes xg_calls_forbidden_to_any_thread(void);
/* For good: to this thread, and to the threads and processes that it starts. */
void xg_forbid_calls(xg_purposes calls);
/* To all threads. It waits for the calls that are under way. */
void xg_forbid_calls_to_all(xg_purposes calls);

static inline bool xg_may_call(xg_purposes calls) {
  return !(xg_forbidden_calls() & calls);
}

#pragma GCC visibility pop

#endif

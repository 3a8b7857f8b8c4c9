/* The runtime's system calls. It makes them itself, so that the program cannot stand in for them,
 * errno stays as it is, and no vector register is used. */
#ifndef XG_RUNTIME_KERNEL_H
#define XG_RUNTIME_KERNEL_H

#include <stdbool.h>
#include <sys/syscall.h>

#pragma GCC visibility push(hidden)

/* Returns a negative errno if it fails. */
long xg_system_call(long number, long a, long b, long c, long d, long e, long f);

#define XG_SYSTEM_CALL(...) XG_PADDED_CALL(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define XG_PADDED_CALL(number, a, b, c, d, e, f, ...)                                              \
  xg_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* A seccomp filter may kill the program for any system call. So each is made between these two, and
 * only if the first returns true. */
bool xg_begin_system_calls(void);
void xg_end_system_calls(void);
/* Ends them for good, in this process and its forks. Waits for those that are under way. */
void xg_forbid_system_calls(void);
bool xg_is_confined(void);
/* In the child of a fork, where no other thread is making any. */
void xg_reset_system_calls(void);

#pragma GCC visibility pop

#endif

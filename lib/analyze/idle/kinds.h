/* What the function that a thread blocked in says about the reason. */
#ifndef XG_ANALYZE_IDLE_KINDS_H
#define XG_ANALYZE_IDLE_KINDS_H

#include "profile/profile.h"

/* In the order of how strongly they suggest idleness. */
typedef enum {
  XG_WAITS_FOR_SERVICE, /* a lock, a disk, or anything unknown */
  XG_SLEEPS,
  XG_WAITS_FOR_SOMEONE, /* which a request may do too */
  XG_WAITS_FOR_EVENTS,
} xg_wait_purpose;

/* Of a library function or a system call. */
xg_wait_purpose xg_purpose_named(const char *name);
/* Goes by a library function's name. Of the program's own, by the library functions that it calls.
 */
xg_wait_purpose xg_purpose_of(const xg_profile *profile, const xg_function *function);
/* For locks that are built on a futex or a condition variable. */
bool xg_is_lock_function(const xg_function *function);

#endif

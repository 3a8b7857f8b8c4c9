/* What a profile knows of its threads: their names, and which functions waited for which. */
#ifndef XG_PROFILE_THREADS_H
#define XG_PROFILE_THREADS_H

#include "profile/profile.h"

/* In our recorder's log, each fiber and each chain of coroutines is a lane, which has a thread id
 * from these on. A lane that has ended gives its id to a later one. */
enum { XG_FIRST_FIBER = 1000000000, XG_FIRST_COROUTINE = 2000000000 };

/* The waits of one function that another ended. Both go by their full names, which last through
 * every merge. */
typedef struct {
  const char *waiter, *holder;
  uint64_t count, total;
} xg_hold;

/* Adds to the pair's sums, and keeps the profile's list in order of the names. */
void xg_add_hold(xg_profile *profile, xg_hold hold);
/* From each name to its function's index. Release it with g_hash_table_unref. */
GHashTable *xg_functions_by_name(const xg_profile *profile);

void xg_keep_thread_name(xg_profile *profile, uint32_t process, uint32_t id, const char *name);
/* NULL if it has none. With `process` 0, any process will do. */
const char *xg_thread_name(const xg_profile *profile, uint32_t process, uint32_t id);
/* "12 (worker)", or "12". It is printable. */
xg_human xg_thread_human(const xg_profile *profile, uint32_t process, uint32_t id);
void xg_adopt_thread_names(xg_profile *profile, const xg_profile *other);

#endif

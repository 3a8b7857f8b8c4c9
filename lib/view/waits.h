/* Waits in words. Free the results with g_free; they are not yet printable. */
#ifndef XG_VIEW_WAITS_H
#define XG_VIEW_WAITS_H

#include "analyze/waits/table.h"
#include "view/place.h"

/* What it was on, with a symbol demangled. */
char *xg_wait_on(const xg_wait *wait);
/* The same for people, who get an address with the function that first took it. */
char *xg_wait_on_human(const xg_wait_log *log, const xg_wait *wait, bool several);
xg_place xg_wait_place(const xg_source_options *source, const xg_profile *profile,
                       const xg_wait_log *log, const xg_wait *wait);
/* "held by" for a lock, and else "ended by". */
const char *xg_holder_relation(const xg_wait_log *log, const xg_wait *wait);
/* "get waited 14 ms in pthread_mutex_lock for lru_lock at items.c:530, held by thread 7 (worker) in
 * dump, which was running." If the holder was waiting too, it goes on. */
char *xg_wait_story(const xg_source_options *source, const xg_profile *profile,
                    const xg_wait_log *log, const xg_wait_row *row);

#endif

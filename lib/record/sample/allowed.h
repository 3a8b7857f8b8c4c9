/* Which ways of sampling are safe to try on this system. */
#ifndef XG_RECORD_SAMPLE_ALLOWED_H
#define XG_RECORD_SAMPLE_ALLOWED_H

#include <stdbool.h>

bool xg_may_try_perf_events(void);
/* NULL if a program may have timers on its threads' processor time; or else why not. */
const char *xg_why_no_timers(void);

#endif

/* Which frame of a stack a wait or a release is told by. */
#ifndef XG_ANALYZE_WAITS_SITES_H
#define XG_ANALYZE_WAITS_SITES_H

#include "analyze/counted/apply.h"
#include "analyze/waits/log.h"

/* `frames` are functions of `profile`, innermost first. */
xg_wait_site xg_wait_site_of(const xg_profile *profile, const xg_function *const *frames,
                             size_t count, bool of_release, xg_code_place place,
                             xg_line_finder lines);

#endif

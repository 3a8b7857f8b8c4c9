/* The source lines that samples fell on, as a profile that can be ranked. */
#ifndef XG_ANALYZE_TOP_LINES_H
#define XG_ANALYZE_TOP_LINES_H

#include "profile/profile.h"

#define XG_LINES_FORMAT "sampled lines"

/* Each line becomes a function, which has only a self time. Free *out even after an error. */
xg_error *xg_profile_of_lines(const xg_profile *profile, xg_profile **out);

#endif

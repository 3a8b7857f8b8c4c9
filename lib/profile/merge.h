/* Merging profiles by function name. */
#ifndef XG_PROFILE_MERGE_H
#define XG_PROFILE_MERGE_H

#include "profile/profile.h"

/* A new profile with the calls of all the finished `parts`, the same in any order and grouping.
 * Counts, extremes and sums are exact; percentiles come from the histograms. */
xg_error *xg_profile_merge(const xg_profile *const *parts, size_t count, xg_profile **out);

#endif

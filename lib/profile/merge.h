/* Merging profiles by function name.
 *
 * Functions of one name stay apart if their source files differ. Those that files and symbols
 * cannot tell apart are paired in order of id. One without a name matches the one with the same
 * id, which is right only within one build. Ids are kept if all inputs agree on them, and else
 * follow the names. Different tick rates are converted to nanoseconds. */
#ifndef XG_PROFILE_MERGE_H
#define XG_PROFILE_MERGE_H

#include "profile/counterparts.h"

/* A new profile with the calls of all the finished `parts`, the same in any order and grouping.
 * Counts, extremes and sums are exact; percentiles come from the histograms. Functions keep their
 * ids if the parts agree on them. Parts of different tick rates are merged in nanoseconds. */
xg_error *xg_profile_merge(const xg_profile *const *parts, size_t count, xg_profile **out);

/* What profiles must share to be merged or compared. */
typedef struct {
  uint64_t ticks_per_second;
  unsigned stats; /* those that all have */
} xg_common_ground;

/* An error if the profiles measure different things. */
xg_error *xg_find_common_ground(const xg_profile *const *parts, size_t count,
                                xg_common_ground *ground);

/* For a caller that has matched the functions itself, perhaps among more profiles. A function's id
 * is its number in `matching`, whose first rows are those of the parts. */
xg_error *xg_profile_merge_matched(const xg_profile *const *parts, size_t count,
                                   const xg_matching *matching, const xg_common_ground *ground,
                                   xg_profile **out);

#endif

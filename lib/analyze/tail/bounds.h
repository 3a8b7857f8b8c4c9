/* Which calls of a function are slow, and which are typical.
 *
 * A slow call takes at least as long as the cut, and longer than the median. So equal calls are
 * never split, and a p99 that ties with the median does not make every call slow. A typical call
 * takes from p25 to p75 and is not slow. An outlier takes at least twice p75, and at least p75
 * plus three times the range from p25 to p75. Nested calls of a recursion count too, so the
 * percentiles are the graph's. */
#ifndef XG_ANALYZE_TAIL_BOUNDS_H
#define XG_ANALYZE_TAIL_BOUNDS_H

#include "profile/profile.h"

/* Where the tail begins: at a duration, or at a percentile of each function's calls. */
typedef struct {
  bool timed;
  double seconds;
  xg_percentile percentile;
} xg_tail_cut;

#define XG_USUAL_CUT ((xg_tail_cut){.percentile = XG_P99})

/* Reads "p99.9" or "250us". */
xg_error *xg_tail_cut_parse(const char *text, xg_tail_cut *cut);
/* What a profile needs for its bounds to be exact. */
enum { XG_TAIL_STATISTICS = 3 };
void xg_tail_statistics(xg_tail_cut cut, xg_stat stats[XG_TAIL_STATISTICS]);
/* An error if the cut is a duration and the profile's ticks have no known length. */
xg_error *xg_tail_cut_check(xg_tail_cut cut, const xg_profile *profile);

/* Durations in ticks; each bound is inclusive. */
typedef struct {
  uint64_t typical_from, median, typical_to;
  uint64_t outlier_from; /* far outside the typical range, whether slow or not */
  uint64_t slow_from;
  uint64_t calls_in_cut; /* how many a percentile takes in, but for ties; 0 for a duration */
  bool raised;           /* the cut was not above the median, so slow_from was moved there */
} xg_tail_bounds;

/* The function has ended calls, and the cut has been checked. */
xg_tail_bounds xg_tail_bounds_of(const xg_profile *profile, uint32_t function, xg_tail_cut cut);

static inline bool xg_is_slow(const xg_tail_bounds *bounds, uint64_t duration) {
  return duration >= bounds->slow_from;
}

static inline bool xg_is_typical(const xg_tail_bounds *bounds, uint64_t duration) {
  return duration >= bounds->typical_from && duration <= bounds->typical_to;
}

/* The slow calls of a function, or its typical ones. */
typedef struct {
  uint64_t count;
  double sum;
} xg_call_group;

/* A sum over the group's calls, for each of them; 0 if there are none. */
static inline double xg_per_call(xg_call_group group, double sum) {
  return group.count ? sum / (double)group.count : 0;
}

static inline double xg_group_mean(xg_call_group group) {
  return xg_per_call(group, group.sum);
}

#endif

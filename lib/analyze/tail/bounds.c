#include "analyze/tail/bounds.h"

#include <math.h>

enum { P25 = XG_P100 / 4, P75 = 3 * P25 };

xg_error *xg_tail_cut_parse(const char *text, xg_tail_cut *cut) {
  xg_stat stat = XG_STAT(NONE);
  xg_error_free(xg_stat_parse(text, &stat));
  *cut = (xg_tail_cut){.timed = stat.kind != XG_STAT_PERCENTILE, .percentile = stat.percentile};
  xg_error *error = cut->timed ? xg_parse_duration(text, &cut->seconds) : NULL;
  if (!error)
    return NULL;
  xg_error_free(error);
  return xg_fail_usage("'%s' is neither a percentile, such as p99.9, nor a duration, such as 250us",
                       text);
}

void xg_tail_statistics(xg_tail_cut cut, xg_stat stats[XG_TAIL_STATISTICS]) {
  stats[0] = XG_PERCENTILE(P25);
  stats[1] = XG_PERCENTILE(P75);
  stats[2] = cut.timed ? XG_STAT(NONE) : XG_PERCENTILE(cut.percentile);
}

xg_error *xg_tail_cut_check(xg_tail_cut cut, const xg_profile *profile) {
  if (!cut.timed || profile->ticks_per_second)
    return NULL;
  return xg_fail("%s: its tick rate is unknown, so the tail cannot begin at a duration; give a "
                 "percentile, such as p99",
                 profile->title);
}

static uint64_t percentile_of(const xg_profile *profile, uint32_t function,
                              xg_percentile percentile) {
  uint64_t value = 0;
  xg_calls_exact(profile, &profile->functions[function].calls, XG_PERCENTILE(percentile), &value);
  return value;
}

/* Rounds up, but ignores the tiny excess that a decimal fraction has as a double. */
static uint64_t whole_ticks(double ticks) {
  double whole = ceil(ticks * (1 - 1e-14));
  return whole < 0x1p64 ? (uint64_t)whole : UINT64_MAX;
}

xg_tail_bounds xg_tail_bounds_of(const xg_profile *profile, uint32_t function, xg_tail_cut cut) {
  uint64_t low = percentile_of(profile, function, P25);
  uint64_t median = percentile_of(profile, function, XG_P50);
  uint64_t high = percentile_of(profile, function, P75);
  uint64_t asked = cut.timed ? whole_ticks(cut.seconds * (double)profile->ticks_per_second)
                             : percentile_of(profile, function, cut.percentile);
  uint64_t slow_from = MAX(asked, median + (median < UINT64_MAX));
  /* Tukey's outer fence, but at least a doubling, since steady calls have almost no spread. */
  double fence = (double)high + MAX((double)high, 3 * (double)(high - low));
  uint64_t count = xg_timed_count(&profile->functions[function].calls);
  return (xg_tail_bounds){.typical_from = low,
                          .median = median,
                          .calls_in_cut =
                              cut.timed ? 0 : count - xg_percentile_rank(cut.percentile, count),
                          .typical_to = MIN(high, slow_from - 1),
                          .outlier_from = MAX(whole_ticks(fence), 1),
                          .slow_from = slow_from,
                          .raised = slow_from != asked};
}

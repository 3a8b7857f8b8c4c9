/* Reading one statistic off a profile. */
#include "profile/profile.h"

static size_t percentile_slot(const xg_profile *profile, xg_percentile percentile) {
  size_t slot = 0;
  while (slot < profile->percentile_count && profile->percentiles[slot] != percentile)
    slot++;
  return slot;
}

static bool lacks_histograms(const xg_profile *profile) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].calls.count && !profile->functions[i].calls.histogram)
      return true;
  return false;
}

xg_error *xg_profile_require(const xg_profile *profile, xg_stat stat) {
  if ((profile->stats & XG_HAS(stat.kind)) && stat.kind == XG_STAT_PERCENTILE &&
      percentile_slot(profile, stat.percentile) == profile->percentile_count &&
      lacks_histograms(profile))
    return xg_fail_usage("%s: it has no histograms, so it cannot give %s; it has med, p90 and p99",
                         profile->title, xg_stat_name(stat).text);
  if (stat.kind == XG_STAT_NONE || (profile->stats & XG_HAS(stat.kind)))
    return NULL;
  char *available = xg_stat_list(profile->stats);
  xg_error *error = xg_fail_usage("%s: %s input cannot give %s; it has %s", profile->title,
                                  profile->format, xg_stat_name(stat).text, available);
  g_free(available);
  return error;
}

static bool read_percentile(const xg_profile *profile, const xg_calls *calls,
                            xg_percentile percentile, uint64_t *value) {
  size_t slot = percentile_slot(profile, percentile);
  if (slot < profile->percentile_count) {
    *value = calls->percentiles[slot];
    return true;
  }
  if (!calls->histogram)
    return false;
  uint64_t rank = xg_percentile_rank(percentile, calls->count);
  uint64_t middle = xg_histogram_percentile(calls->histogram, percentile);
  *value = rank == 0                  ? calls->min
           : rank == calls->count - 1 ? calls->max
                                      : CLAMP(middle, calls->min, calls->max);
  return true;
}

bool xg_calls_exact(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                    uint64_t *value) {
  if (stat.kind == XG_STAT_NONE || !(profile->stats & XG_HAS(stat.kind)))
    return false;
  bool counted = profile->stats & XG_HAS(XG_STAT_COUNT);
  /* Open calls may have a time. Even if not, ended calls above them add to their total. */
  const bool timed = calls->self || (calls->total && profile->recording.times_open_calls);
  bool known = stat.kind == XG_STAT_COUNT || (stat.kind == XG_STAT_SELF && timed) ||
               (stat.kind == XG_STAT_TOTAL && (timed || calls->total));
  if (!known && counted && !calls->count)
    return false;
  switch (stat.kind) {
  case XG_STAT_PERCENTILE:
    return read_percentile(profile, calls, stat.percentile, value);
  case XG_STAT_MIN:
    *value = calls->min;
    break;
  case XG_STAT_MAX:
    *value = calls->max;
    break;
  case XG_STAT_MEAN:
    *value = calls->sum / MAX(calls->count, 1);
    break;
  case XG_STAT_SUM:
    *value = calls->sum;
    break;
  case XG_STAT_SELF:
    *value = calls->self;
    break;
  case XG_STAT_TOTAL:
    *value = calls->total;
    break;
  default:
    *value = calls->count;
  }
  return true;
}

bool xg_calls_value(const xg_profile *profile, const xg_calls *calls, xg_stat stat, double *value) {
  uint64_t exact;
  if (!xg_calls_exact(profile, calls, stat, &exact))
    return false;
  *value = stat.kind == XG_STAT_MEAN ? (double)calls->sum / (double)calls->count : (double)exact;
  return true;
}

bool xg_stat_is_approximate(const xg_profile *profile, xg_stat stat) {
  return stat.kind == XG_STAT_PERCENTILE &&
         (profile->approximate ||
          percentile_slot(profile, stat.percentile) == profile->percentile_count);
}

xg_human xg_profile_human(const xg_profile *profile, double value) {
  return profile->unit ? xg_human_count(value) : xg_human_time(value, profile->ticks_per_second);
}

xg_human xg_stat_human(const xg_profile *profile, xg_stat stat, double value) {
  if (stat.kind == XG_STAT_COUNT)
    return xg_human_counted((uint64_t)value, "call");
  xg_human human;
  g_snprintf(human.text, sizeof human.text, "%s%s",
             xg_stat_is_approximate(profile, stat) ? "~" : "",
             xg_profile_human(profile, value).text);
  return human;
}

double xg_profile_seconds(const xg_profile *profile, double value) {
  bool timed = !profile->unit && profile->ticks_per_second;
  return timed ? value / (double)profile->ticks_per_second : value;
}

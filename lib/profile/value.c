/* Reading one statistic off a profile. */
#include "profile/profile.h"

#include <math.h>

static size_t percentile_slot(const xg_profile *profile, xg_percentile percentile) {
  size_t slot = 0;
  while (slot < profile->percentile_count && profile->percentiles[slot] != percentile)
    slot++;
  return slot;
}

static bool lacks_histograms(const xg_profile *profile) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (xg_timed_count(&profile->functions[i].calls) && !profile->functions[i].calls.histogram)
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
  uint64_t rank = xg_percentile_rank(percentile, xg_timed_count(calls));
  uint64_t middle = xg_histogram_percentile(calls->histogram, percentile);
  *value = rank == 0                           ? calls->min
           : rank == xg_timed_count(calls) - 1 ? calls->max
                                               : CLAMP(middle, calls->min, calls->max);
  return true;
}

bool xg_calls_exact(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                    uint64_t *value) {
  if (stat.kind == XG_STAT_NONE || !(profile->stats & XG_HAS(stat.kind)))
    return false;
  const bool of_durations = xg_is_latency(stat) && stat.kind != XG_STAT_MEAN;
  if ((calls->untimed && of_durations) ||
      (calls->uncounted && (stat.kind == XG_STAT_COUNT || stat.kind == XG_STAT_MEAN)))
    return false;
  bool counted = !calls->uncounted && profile->stats & XG_HAS(XG_STAT_COUNT);
  /* Open calls may have a time. Even if not, ended calls above them add to their total. */
  const bool timed =
      calls->self || calls->idle_total || (calls->total && profile->recording.times_open_calls);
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
  if (profile->unit)
    return xg_human_count(value);
  return xg_human_rough_time(value, (double)profile->recording.clock_step,
                             profile->ticks_per_second);
}

xg_human xg_stat_human(const xg_profile *profile, xg_stat stat, double value) {
  if (stat.kind == XG_STAT_COUNT)
    return xg_human_counted((uint64_t)value, "call");
  /* No call takes no time; it only ended within a step of the clock. */
  const xg_human plain =
      xg_profile_human(profile, value || !profile->recording.clock_step ? value : 0.1);
  return xg_stat_is_approximate(profile, stat) ? xg_human_marked(plain) : plain;
}

bool xg_stat_is_sampled(const xg_calls *calls, xg_stat stat) {
  return stat.kind == XG_STAT_SELF
             ? calls->self_sampled
             : calls->sampled && (stat.kind == XG_STAT_MEAN || stat.kind == XG_STAT_SUM ||
                                  stat.kind == XG_STAT_TOTAL);
}

/* The standard error of a time that this many samples gave. */
static double sampling_error(const xg_profile *profile, double samples) {
  return (double)profile->recording.sample_period * sqrt(MAX(samples, 1));
}

xg_human xg_sampled_human(const xg_profile *profile, double value, double samples, double parts) {
  const double period = (double)profile->recording.sample_period / parts;
  if (period > 0 && fabs(value) < period / 2)
    return xg_human_rough_time(period / 4, period, profile->ticks_per_second);
  const double error = MIN(sampling_error(profile, samples) / parts, fabs(value));
  return xg_human_marked(xg_human_rough_time(value, error, profile->ticks_per_second));
}

uint64_t xg_samples_behind(const xg_calls *calls, xg_stat stat) {
  return stat.kind == XG_STAT_SELF ? calls->self_samples : calls->samples;
}

xg_human xg_calls_human(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                        double value) {
  if (!xg_stat_is_sampled(calls, stat))
    return xg_stat_human(profile, stat, value);
  /* Without samples, a counted function has only the time of its timed calls and callees. */
  if (!profile->recording.sample_period && calls->sampled)
    return (xg_human){"unknown"};
  /* A timed function's self time is within its total, even if that is less than a sample. */
  if (!calls->sampled && calls->total < profile->recording.sample_period)
    return xg_human_below((double)MAX(calls->total, 1), profile->ticks_per_second);
  return xg_sampled_human(profile, value, (double)xg_samples_behind(calls, stat),
                          stat.kind == XG_STAT_MEAN ? (double)MAX(calls->count, 1) : 1);
}

xg_human xg_calls_share(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                        double value, double whole) {
  const double period = (double)profile->recording.sample_period;
  if (!xg_stat_is_sampled(calls, stat))
    return xg_human_share(value / whole);
  if (fabs(value) < period / 2 && period < whole)
    return xg_human_share_below(period / whole);
  const double error =
      MIN(sampling_error(profile, (double)xg_samples_behind(calls, stat)), fabs(value));
  return xg_human_marked(xg_human_rough_share(value / whole, error / whole));
}

double xg_profile_seconds(const xg_profile *profile, double value) {
  bool timed = !profile->unit && profile->ticks_per_second;
  return timed ? value / (double)profile->ticks_per_second : value;
}

xg_human xg_stack_time_human(const xg_profile *profile, bool sampled, double value) {
  const double period = (double)profile->recording.sample_period;
  if (sampled && !period)
    return (xg_human){"unknown"};
  return sampled ? xg_sampled_human(profile, value, value / period, 1)
                 : xg_profile_human(profile, value);
}

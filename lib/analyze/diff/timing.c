/* A turn gives the logarithm of a ratio, in which a slow spell of the machine cancels. A fifth at
 * each end is trimmed off, as in Yuen's test, so that a stall does not spoil it. */
#include "analyze/diff/timing.h"

#include "analyze/diff/shift.h"

#include <math.h>

enum { FIRST_LOOK = 5, MANY_TURNS = 15, FEWEST_TURNS = 3, MOST_FREEDOM = 100 };

/* Look k may use 1/(k(k+1)) of this chance of error, and those add up to 1. */
static const double error_chance = 0.02;
/* Rebuilding moves code, which alone can change a program's speed by a few percent. */
static const double layout_part = 0.3, least_error = 0.002;
/* A harmless change may really cost that part, so an alarm must be sure of more. */
static const double alarm_part = 0.5;

typedef struct {
  double mean, error;
  unsigned freedom;
} estimate;

static estimate estimate_ratio(const double (*turns)[2], size_t count) {
  double *logs = g_new(double, count);
  for (size_t i = 0; i < count; i++)
    logs[i] = log(turns[i][1] / turns[i][0]);
  xg_quantile(logs, count, 0.5);
  const size_t cut = count / 5, kept = count - 2 * cut;
  double mean = 0, clamped_mean = 0, squares = 0;
  for (size_t i = 0; i < count; i++) {
    mean += i >= cut && i < cut + kept ? logs[i] / (double)kept : 0;
    clamped_mean += logs[CLAMP(i, cut, cut + kept - 1)] / (double)count;
  }
  for (size_t i = 0; i < count; i++)
    squares += pow(logs[CLAMP(i, cut, cut + kept - 1)] - clamped_mean, 2);
  g_free(logs);
  const double error = sqrt(squares / (double)MAX(kept * (kept - 1), 1));
  return (estimate){mean, MAX(error, least_error), (unsigned)CLAMP(kept - 1, 1, MOST_FREEDOM)};
}

static void update_estimate(xg_timing *timing, const double (*turns)[2], size_t count) {
  const estimate found = estimate_ratio(turns, count);
  const double reach = count > 1 ? xg_student_bound(0.025, found.freedom) * found.error : NAN;
  timing->pairs = count;
  timing->change = expm1(found.mean);
  timing->low = expm1(found.mean - reach);
  timing->high = expm1(found.mean + reach);
  double *seconds = g_new(double, count);
  for (size_t side = 0; side < 2; side++) {
    for (size_t i = 0; i < count; i++)
      seconds[i] = turns[i][side];
    timing->seconds[side] = xg_quantile(seconds, count, 0.5);
  }
  g_free(seconds);
}

void xg_timing_judge(xg_timing *timing, const double (*turns)[2], size_t count, double threshold,
                     bool last) {
  update_estimate(timing, turns, count);
  if (count < (last ? FEWEST_TURNS : MAX(timing->next_look, FIRST_LOOK)))
    return;
  const double look = ++timing->looks, limit = log1p(threshold);
  timing->next_look = count + MAX(count / 2, 2);
  const estimate found = estimate_ratio(turns, count);
  const double chance = error_chance / look / (last ? 1 : look + 1);
  const double reach = xg_student_bound(chance, found.freedom) * found.error;
  const double alarm_reach =
      xg_student_bound(chance / (timing->others + 1), found.freedom) * found.error;
  /* A spell of some seconds can favour one side, so a few turns must show the whole threshold. */
  const double part = !last && count < MANY_TURNS ? 1
                      : fabs(found.mean) < limit  ? layout_part
                                                  : alarm_part;
  const bool straddles = !last && timing->change < threshold && threshold <= timing->high;
  timing->cleared |= found.mean + reach < limit && fabs(found.mean) - reach <= layout_part * limit;
  /* Stopping as soon as it is not slower would pass a large gain off as no change. */
  const bool promising = !last && found.mean < -limit;
  if (found.mean - alarm_reach > part * limit && !straddles)
    timing->verdict = XG_CLEARLY_SLOWER;
  else if (found.mean + alarm_reach < -part * limit)
    timing->verdict = XG_CLEARLY_FASTER;
  else if ((timing->cleared && !promising && found.mean < limit) ||
           (last && found.mean + reach < limit))
    timing->verdict = XG_NOT_SLOWER;
}

xg_direction xg_timing_direction(const xg_timing *timing, double threshold) {
  return timing->verdict == XG_CLEARLY_SLOWER || timing->verdict == XG_CLEARLY_FASTER
             ? xg_direction_beyond(log1p(timing->change), threshold)
             : XG_UNCHANGED;
}

bool xg_timing_is_unclear(const xg_timing *timing, double threshold) {
  return timing->pairs && (timing->verdict == XG_UNCLEAR ||
                           (timing->verdict == XG_CLEARLY_SLOWER && timing->high >= threshold &&
                            !xg_timing_direction(timing, threshold)));
}

xg_direction xg_direction_beyond(double shift, double threshold) {
  /* The threshold is a ratio either way, so that swapping the sides swaps the verdicts. */
  if (fabs(shift) < MAX(log1p(threshold) - 1e-9, 1e-9))
    return XG_UNCHANGED;
  return shift > 0 ? XG_SLOWER : XG_FASTER;
}

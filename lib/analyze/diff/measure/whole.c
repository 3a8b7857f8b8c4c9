/* Drift hides a change that is everywhere, so the whole program has tests of its own. */
#include "analyze/diff/measure/whole.h"

#include "analyze/diff/measure/change.h"

#include <math.h>

/* The chances of a false alarm. A sum of all calls takes in every stall, so it is trusted less. */
static const double typical_alarm_chance = 0.004, self_alarm_chance = 0.001;

enum { FEWEST_PAIRS = 4 };

static double whole_value(const xg_runs *table, const xg_run *run, xg_measure measure) {
  if (measure == XG_MEASURE_CALLS)
    return (double)run->profile->call_count * run->weight;
  return measure == XG_MEASURE_MEAN ? (double)run->profile->whole * run->scale * run->weight
                                    : table->whole * exp(run->drift);
}

/* Runs that took turns share the machine's slow spells, which pairing them cancels. Pairing runs
 * that did not does no harm. */
static xg_shift fit_pairs(const xg_observation *observations, size_t pairs, double shift) {
  xg_shift fit = {.shift = shift, .leverage = 2.0 / (double)pairs, .freedom = (double)pairs - 1};
  for (size_t i = 0; i < pairs; i++) {
    double residual = observations[pairs + i].value - observations[i].value - shift;
    fit.variance += residual * residual / 2 / fit.freedom;
  }
  return fit;
}

/* One wild run spoils a variance, but not a gap between the sides. If there is one of half the
 * threshold, this is the chance of dealing the runs so. */
static double chance_of_gap(const xg_runs *table, const xg_observation *observations,
                            double shift) {
  double lowest = INFINITY, highest = -INFINITY, chance = 1;
  for (size_t i = 0; i < table->run_count; i++) {
    if (observations[i].after == (shift > 0))
      lowest = MIN(lowest, observations[i].value);
    else
      highest = MAX(highest, observations[i].value);
  }
  if (lowest - highest <= log1p(table->diff->options.threshold) / 2)
    return 1;
  for (size_t i = 0; i < table->diff->run_counts[XG_BASE]; i++)
    chance *= (double)(i + 1) / (double)(table->run_count - i);
  return chance;
}

/* Of table->observations. It has no direction unless its chance of being noise is `allowed`. */
static void judge(xg_runs *table, double least_variance, double allowed, xg_change *change) {
  xg_shift fit;
  xg_fit_change(table, table->run_count, change, &fit);
  double variance = MAX(fit.variance, least_variance);
  double chance = xg_weigh_change(table, &fit, variance, fit.freedom, change);
  if (!allowed)
    return;
  chance = MIN(chance, chance_of_gap(table, table->observations, fit.shift));
  size_t pairs = table->diff->run_counts[XG_BASE];
  if (chance > allowed && pairs >= FEWEST_PAIRS && pairs == table->diff->run_counts[XG_HEAD]) {
    xg_shift paired = fit_pairs(table->observations, pairs, fit.shift);
    xg_change sharper = *change;
    chance = xg_weigh_change(table, &paired, MAX(paired.variance, XG_LEAST_VARIANCE),
                             paired.freedom, &sharper);
    if (chance <= allowed)
      *change = sharper;
  }
  change->effect = change->change * table->whole;
  if (chance <= allowed)
    change->direction = xg_direction_beyond(fit.shift, table->diff->options.threshold);
}

static void measure_whole(xg_runs *table, xg_measure measure) {
  for (size_t i = 0; i < table->run_count; i++)
    table->observations[i] = (xg_observation){.value = whole_value(table, &table->runs[i], measure),
                                              .after = table->runs[i].side == XG_HEAD};
  const double allowed = measure == XG_MEASURE_TYPICAL ? typical_alarm_chance
                         : measure == XG_MEASURE_MEAN  ? self_alarm_chance
                                                       : 0;
  judge(table, allowed ? XG_LEAST_VARIANCE : 0, allowed,
        &table->diff->rows[XG_ROOT].changes[measure]);
}

void xg_measure_benchmark(xg_runs *table, const double *seconds, xg_timing *timing) {
  for (size_t i = 0; i < table->run_count; i++)
    table->observations[i] =
        (xg_observation){.value = MAX(seconds[i], 1e-10), .after = table->runs[i].side == XG_HEAD};
  xg_change change = {0};
  judge(table, XG_LEAST_VARIANCE, typical_alarm_chance / (timing->others + 1), &change);
  const bool suspicious = change.change >= table->diff->options.threshold && change.low > 0;
  *timing = (xg_timing){.pairs = table->diff->run_counts[XG_HEAD],
                        .seconds = {change.values[XG_BASE], change.values[XG_HEAD]},
                        .change = change.change,
                        .low = change.low,
                        .high = change.high,
                        .verdict = change.direction == XG_SLOWER   ? XG_CLEARLY_SLOWER
                                   : change.direction == XG_FASTER ? XG_CLEARLY_FASTER
                                   : suspicious                    ? XG_UNCLEAR
                                                                   : XG_NOT_SLOWER};
}

void xg_measure_whole(xg_runs *table) {
  unsigned stats = table->diff->both->stats;
  if (table->has_drift)
    measure_whole(table, XG_MEASURE_TYPICAL);
  if (stats & XG_HAS(XG_STAT_COUNT))
    measure_whole(table, XG_MEASURE_CALLS);
  if (stats & XG_HAS(XG_STAT_SELF))
    measure_whole(table, XG_MEASURE_MEAN);
}

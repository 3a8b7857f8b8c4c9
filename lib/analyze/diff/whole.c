/* Drift hides a change that is everywhere, so the whole program has tests of its own. */
#include "analyze/diff/runs.h"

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
static xg_shift fit_pairs(const xg_reading *readings, size_t pairs, double shift) {
  xg_shift fit = {.shift = shift, .leverage = 2.0 / (double)pairs, .freedom = (double)pairs - 1};
  for (size_t i = 0; i < pairs; i++) {
    double residual = readings[pairs + i].value - readings[i].value - shift;
    fit.variance += residual * residual / 2 / fit.freedom;
  }
  return fit;
}

/* One wild run spoils a variance, but not a gap between the sides. If there is one of half the
 * threshold, this is the chance of dealing the runs so. */
static double chance_of_gap(const xg_runs *table, const xg_reading *readings, double shift) {
  double lowest = INFINITY, highest = -INFINITY, chance = 1;
  for (size_t i = 0; i < table->run_count; i++) {
    if (readings[i].after == (shift > 0))
      lowest = MIN(lowest, readings[i].value);
    else
      highest = MAX(highest, readings[i].value);
  }
  if (lowest - highest <= log1p(table->diff->options.threshold) / 2)
    return 1;
  for (size_t i = 0; i < table->diff->run_counts[XG_BASE]; i++)
    chance *= (double)(i + 1) / (double)(table->run_count - i);
  return chance;
}

static void measure_whole(xg_runs *table, xg_measure measure) {
  xg_change *change = &table->diff->rows[XG_ROOT].changes[measure];
  for (size_t i = 0; i < table->run_count; i++)
    table->readings[i] = (xg_reading){.value = whole_value(table, &table->runs[i], measure),
                                      .after = table->runs[i].side == XG_HEAD};
  xg_shift fit;
  xg_fit_change(table, table->run_count, change, &fit);
  double variance = MAX(fit.variance, measure == XG_MEASURE_CALLS ? 0 : XG_LEAST_VARIANCE);
  double chance = xg_weigh_change(table, &fit, variance, fit.freedom, change);
  if (measure == XG_MEASURE_CALLS)
    return;
  double allowed = measure == XG_MEASURE_TYPICAL ? typical_alarm_chance : self_alarm_chance;
  chance = MIN(chance, chance_of_gap(table, table->readings, fit.shift));
  size_t pairs = table->diff->run_counts[XG_BASE];
  if (chance > allowed && pairs >= FEWEST_PAIRS && pairs == table->diff->run_counts[XG_HEAD]) {
    xg_shift paired = fit_pairs(table->readings, pairs, fit.shift);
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

void xg_diff_measure_whole(xg_runs *table) {
  unsigned stats = table->diff->both->stats;
  if (table->has_drift)
    measure_whole(table, XG_MEASURE_TYPICAL);
  if (stats & XG_HAS(XG_STAT_COUNT))
    measure_whole(table, XG_MEASURE_CALLS);
  if (stats & XG_HAS(XG_STAT_SELF))
    measure_whole(table, XG_MEASURE_MEAN);
}

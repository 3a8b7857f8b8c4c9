/* The run is the unit of noise: each gives one value of each measure. */
#include "analyze/diff/measure/functions.h"

#include "analyze/diff/measure/change.h"

#include <math.h>

/* The middle of many calls is steady. A mean, a tail or a few calls can jump with one interrupt. */
typedef enum { STEADY, JUMPY, STEADINESSES } steadiness;

/* The chance of a false alarm that the tests of one measure share, were noise normal. Jumpy noise
 * is far from normal. The threshold and the floors below cut the real chance much further. */
static const double alarm_chances[STEADINESSES] = {0.02, 0.001};
static const double largest_alarm_chance = 0.001; /* for any one function */

/* Page faults move a tail by less than this; it then counts only if it doubles or halves. */
static const double hiccup_seconds = 10e-6;
/* With fewer runs than this on both sides together, a jumpy value must move this share. */
enum { RUNS_FOR_JUMPY_VALUES = 8 };
static const double hiccup_share = 0.01;

/* A few runs can agree by luck, so each variance is blended with this many runs' worth of what is
 * usual among the functions. */
static const double borrowed_freedom[STEADINESSES] = {6, 3};
static const double least_usual_variance[STEADINESSES] = {0.02 * 0.02, 0.04 * 0.04};

/* A change in a sampled time must be this many standard errors, among hundreds of functions. */
static const double sampling_errors = 3.5;

enum { NO_PEER = XG_MOST_PEERS };

/* One measure of all rows. */
typedef struct {
  xg_measure measure;
  bool with_one_sided;
  xg_shift *fits;
  size_t contenders[STEADINESSES];     /* the rows that noise could carry past the floors */
  double usual_variance[STEADINESSES]; /* for counts: the share of rows whose count varies */
} family;

static bool is_counted(const xg_runs *table) {
  return table->diff->both->stats & XG_HAS(XG_STAT_COUNT);
}

static double calls_of(const xg_runs *table, uint32_t row, xg_side side) {
  return is_counted(table) ? xg_runs_mean(table, row, side, XG_STAT(COUNT)) : 1;
}

static double fewest_calls(const xg_runs *table, uint32_t row) {
  return MIN(calls_of(table, row, XG_BASE), calls_of(table, row, XG_HEAD));
}

static bool read_run(const xg_runs *table, const family *tests, const xg_run *run, uint32_t row,
                     double *value) {
  *value = 0;
  bool known = xg_run_value(table, run, row, tests->measure, value);
  if (!tests->with_one_sided)
    return known;
  const xg_calls *own = &run->profile->functions[run->functions[row]].calls;
  const uint64_t calls = own->count + own->open;
  *value += run->one_sided[row] / (calls ? (double)calls * run->weight : 1);
  return known || run->functions[row] || row == XG_ROOT;
}

/* Against the machine's drift, or against a peer if `peer` is not NO_PEER. */
static bool fit_row(xg_runs *table, const family *tests, uint32_t row, size_t peer,
                    xg_change *change, xg_shift *fit) {
  bool drifts = table->diff->adjusted && tests->measure != XG_MEASURE_CALLS;
  size_t count = 0;
  for (size_t i = 0; i < table->run_count; i++) {
    const xg_run *run = &table->runs[i];
    double value, drift = peer == NO_PEER ? run->drift : run->peers[peer];
    if (read_run(table, tests, run, row, &value))
      table->observations[count++] =
          (xg_observation){value, drifts ? drift : 0, run->side == XG_HEAD};
  }
  return xg_fit_change(table, count, change, fit);
}

/* The statistic that a measure of time is, of either self time or duration. */
static xg_stat stat_of(const xg_runs *table, xg_measure measure) {
  bool central = measure == XG_MEASURE_TYPICAL || measure == XG_MEASURE_MEDIAN;
  return central                      ? XG_PERCENTILE(XG_P50)
         : measure == XG_MEASURE_TAIL ? XG_PERCENTILE(XG_P99)
         : measure == XG_MEASURE_MEAN ? XG_STAT(MEAN)
                                      : table->diff->options.stat;
}

/* How many calls a change in the measure's value applies to. */
static double calls_affected(const xg_runs *table, uint32_t row, xg_measure measure) {
  double calls = MAX(fewest_calls(table, row), 1);
  xg_stat stat = stat_of(table, measure);
  if (stat.percentile > XG_P50)
    return MAX(calls * (XG_P100 - stat.percentile) / XG_P100, 1);
  return stat.kind == XG_STAT_MAX || xg_stat_adds_up(stat) ? 1 : calls;
}

/* What one more call costs, callees included where the input has them. */
static double cost_of_call(const xg_runs *table, uint32_t row) {
  const xg_calls *calls = &table->diff->both->functions[row].calls;
  return (double)MAX(calls->total, calls->self) / (double)MAX(calls->count + calls->open, 1);
}

static double effect_of(const xg_runs *table, uint32_t row, xg_measure measure, double step) {
  return step * (measure == XG_MEASURE_CALLS ? cost_of_call(table, row)
                                             : calls_affected(table, row, measure));
}

/* Whether moving the value by `step` is worth anyone's time. */
static bool is_notable(const xg_runs *table, uint32_t row, xg_measure measure, double step) {
  xg_stat stat = stat_of(table, measure);
  bool counts = measure == XG_MEASURE_CALLS, partial = counts || stat.percentile > XG_P50;
  double share = partial ? XG_NOTABLE_PARTIAL_SHARE : XG_NOTABLE_SHARE;
  if (fabs(effect_of(table, row, measure, step)) >= share * table->whole)
    return true;
  if (counts || !is_counted(table))
    return counts && fabs(step) >= XG_NOTABLE_CALLS;
  /* Someone who names a statistic wants it watched in small functions too. */
  double calls = MAX(fewest_calls(table, row), 1);
  bool typical =
      (measure == XG_MEASURE_TYPICAL || measure == XG_MEASURE_STAT) &&
      calls_affected(table, row, measure) * (xg_stat_adds_up(stat) ? calls : 1) >= XG_FEW_CALLS;
  return fabs(step) / (xg_stat_adds_up(stat) ? calls : 1) >=
         xg_runs_ticks(table, typical ? XG_NOTABLE_TYPICAL_SECONDS : XG_NOTABLE_SECONDS);
}

static steadiness steadiness_of(const xg_runs *table, uint32_t row, xg_measure measure) {
  xg_stat stat = stat_of(table, measure);
  bool central = stat.kind == XG_STAT_PERCENTILE && stat.percentile <= XG_P90;
  const xg_profile *both = table->diff->both;
  central |=
      measure == XG_MEASURE_MEAN && both->functions[row].lumped && both->recording.knows_waits;
  return measure != XG_MEASURE_CALLS && central && fewest_calls(table, row) >= XG_FEW_CALLS ? STEADY
                                                                                            : JUMPY;
}

static double blended_variance(const family *tests, steadiness kind, const xg_shift *fit,
                               const xg_change *change, double *freedom) {
  double usual = tests->usual_variance[kind];
  if (tests->measure == XG_MEASURE_CALLS) { /* as if calls came at random, in that share of rows */
    usual /= MAX(MAX(change->values[XG_BASE], change->values[XG_HEAD]), 1);
    *freedom = fit->freedom + 1;
    return MAX((fit->freedom * fit->variance + usual) / *freedom, fit->variance);
  }
  usual = MAX(usual, least_usual_variance[kind]);
  /* The others say little about a function that is far noisier, and a few runs cannot show that
   * it is not. */
  double borrowed =
      MIN(borrowed_freedom[kind], fit->freedom) * MIN(4 * usual / MAX(fit->variance, usual), 1);
  *freedom = MAX(fit->freedom + borrowed, 1);
  double blend = (fit->freedom * fit->variance + borrowed * usual) / *freedom;
  return MAX(MAX(blend, fit->variance), XG_LEAST_VARIANCE);
}

/* Stalls are there or not, so a jumpy value can look steady on both sides of a small change. */
static bool may_be_hiccup(const xg_runs *table, xg_measure measure, steadiness kind,
                          const xg_change *change) {
  if (kind == STEADY || measure == XG_MEASURE_CALLS)
    return false;
  if (table->diff->knows_noise && table->run_count < RUNS_FOR_JUMPY_VALUES &&
      fabs(change->effect) < hiccup_share * table->whole)
    return true;
  return measure == XG_MEASURE_TAIL && fabs(log1p(change->change)) < G_LN2 &&
         fabs(change->values[XG_BASE] * change->change) < xg_runs_ticks(table, hiccup_seconds);
}

/* The variance that sampling alone gives the logarithm of one run's value. A few runs can agree by
 * luck, and a single one shows no noise at all. */
static double sampling_variance(const xg_runs *table, uint32_t row, xg_measure measure,
                                const xg_change *change) {
  const xg_diff *diff = table->diff;
  const xg_stat stat = measure == XG_MEASURE_MEAN ? XG_STAT(SELF) : diff->options.stat;
  double variance = 0;
  for (xg_side side = 0; side < XG_SIDES; side++) {
    const xg_function *function = diff->rows[row].sides[side];
    const double period = (double)diff->sides[side]->recording.sample_period;
    if ((measure != XG_MEASURE_MEAN && measure != XG_MEASURE_STAT) || !function || !period ||
        !function->lumped || !xg_stat_is_sampled(&function->calls, stat))
      continue;
    const bool per_call = measure == XG_MEASURE_MEAN || stat.kind == XG_STAT_MEAN;
    const double time = change->values[side] * (per_call ? MAX(calls_of(table, row, side), 1) : 1);
    const double blocked =
        (double)xg_blocked_self(diff->sides[side], function) / (double)diff->sides[side]->runs;
    const double samples = MAX(time / period, 1);
    variance += MAX((time - blocked) / period, 1) / (samples * samples) / XG_SIDES;
  }
  return variance;
}

typedef struct {
  xg_change change; /* with the direction that it has if it is not noise */
  double chance;    /* that it is */
} finding;

static finding examine(xg_runs *table, const family *tests, uint32_t row, const xg_shift *fit,
                       xg_change change) {
  steadiness kind = steadiness_of(table, row, tests->measure);
  double freedom, variance = blended_variance(tests, kind, fit, &change, &freedom);
  const double by_sampling = sampling_variance(table, row, tests->measure, &change);
  double chance = xg_weigh_change(table, fit, MAX(variance, by_sampling), freedom, &change);
  const double *values = change.values;
  double step = values[XG_BASE] > 0 && values[XG_HEAD] > 0 ? values[XG_BASE] * change.change
                                                           : values[XG_HEAD] - values[XG_BASE];
  change.effect = effect_of(table, row, tests->measure, step);
  /* A function that stood still while most others moved has not changed. */
  bool moved = (fit->means[XG_HEAD] - fit->means[XG_BASE]) * fit->shift > 0;
  moved &= fabs(fit->shift) >= sampling_errors * sqrt(by_sampling * fit->leverage);
  if (moved && tests->measure != XG_MEASURE_MEDIAN &&
      is_notable(table, row, tests->measure, step) &&
      !may_be_hiccup(table, tests->measure, kind, &change))
    change.direction = xg_direction_beyond(fit->shift, table->diff->options.threshold);
  return (finding){change, change.direction ? chance : 1};
}

/* Some noise, such as a busy sibling core, hits only functions of one kind, and drift misses it.
 * A peer of that kind shows it. One peer may have changed itself, so the second best decides, and
 * its chance is scaled for having been picked. A third of the change must show without peers. */
static finding ask_peers(xg_runs *table, const family *tests, uint32_t row, double shift) {
  finding best = {.chance = 1}, second = best;
  for (size_t peer = 0; peer < table->peer_count; peer++) {
    xg_change change = {0};
    xg_shift fit;
    if (table->peers[peer] == row || !fit_row(table, tests, row, peer, &change, &fit) ||
        shift / fit.shift < 1.0 / 3)
      continue;
    finding found = examine(table, tests, row, &fit, change);
    if (found.chance < second.chance)
      second = found.chance < best.chance ? best : found;
    if (found.chance < best.chance)
      best = found;
  }
  second.chance *= MAX((double)table->peer_count / 2, 1);
  return second;
}

static xg_change judge_row(xg_runs *table, const family *tests, uint32_t row, xg_change change) {
  /* Half of the chance of an alarm is shared evenly, and half by where the time goes. */
  const xg_profile *both = table->diff->both;
  double share = (double)both->functions[row].calls.self / (double)MAX(both->whole, 1);
  steadiness kind = steadiness_of(table, row, tests->measure);
  double allowed = alarm_chances[kind] * (1 / (double)MAX(tests->contenders[kind], 1) + share) / 2;
  allowed = MIN(allowed, largest_alarm_chance);
  finding found = examine(table, tests, row, &tests->fits[row], change);
  if (found.chance <= allowed)
    return found.change;
  if (table->diff->adjusted && kind == STEADY && tests->measure != XG_MEASURE_MEDIAN &&
      is_notable(table, row, tests->measure, 3 * change.values[XG_BASE] * found.change.change)) {
    finding by_peers = ask_peers(table, tests, row, tests->fits[row].shift);
    if (by_peers.chance <= allowed)
      return by_peers.change;
  }
  found.change.direction = XG_UNCHANGED;
  return found.change;
}

static void survey(const xg_runs *table, family *tests, const xg_change *changes) {
  bool counts = tests->measure == XG_MEASURE_CALLS;
  double *variances = g_new(double, table->row_count);
  for (steadiness kind = 0; kind < STEADINESSES; kind++) {
    size_t count = 0, varying = 0;
    for (uint32_t row = 0; row < table->row_count; row++) {
      if (!changes[row].measured || steadiness_of(table, row, tests->measure) != kind)
        continue;
      bool contends = is_notable(table, row, tests->measure, changes[row].values[XG_BASE] / 2);
      tests->contenders[kind] += contends;
      varying += tests->fits[row].variance > 0;
      if (contends || counts)
        variances[count++] = tests->fits[row].variance;
    }
    if (count)
      tests->usual_variance[kind] =
          counts ? (double)varying / (double)count : xg_quantile(variances, count, 0.5);
  }
  g_free(variances);
}

static xg_change *measure_rows(xg_runs *table, xg_measure measure, bool with_one_sided) {
  xg_change *changes = g_new0(xg_change, table->row_count);
  family tests = {measure, with_one_sided, .fits = g_new0(xg_shift, table->row_count)};
  for (uint32_t row = !with_one_sided; row < table->row_count; row++)
    if (table->anchors[row] == row)
      fit_row(table, &tests, row, NO_PEER, &changes[row], &tests.fits[row]);
  survey(table, &tests, changes);
  for (uint32_t row = 0; row < table->row_count; row++)
    if (changes[row].measured)
      changes[row] = judge_row(table, &tests, row, changes[row]);
  g_free(tests.fits);
  return changes;
}

void xg_measure_functions(xg_runs *table) {
  xg_diff *diff = table->diff;
  diff->adjusted = diff->knows_noise && table->has_drift &&
                   !diff->rows[XG_ROOT].changes[XG_MEASURE_TYPICAL].direction;
  for (xg_measure measure = 0; measure < XG_MEASURE_REPETITION; measure++) {
    xg_change *changes = measure_rows(table, measure, false);
    for (size_t row = 1; row < table->row_count; row++)
      diff->rows[row].changes[measure] = changes[row];
    g_free(changes);
  }
  table->with_one_sided = measure_rows(table, XG_MEASURE_MEAN, true);
}

#include "analyze/diff/attribute/locate.h"

#include "analyze/diff/attribute/gains.h"
#include "analyze/lookup.h"

#include <math.h>
#include <string.h>

/* Of the whole change: less is noise, once timed turns have told how large it is. */
static const double telling_part = 0.15;

/* Of the largest gain: what a function that does not stand out by itself must reach. */
static const double rival_part = 0.75;

/* What a row gained, with what went on in functions beneath it that only one side has. */
static void pool_gains(const xg_runs *table, double *gains) {
  const xg_diff *diff = table->diff;
  double *tracer = xg_tracer_gains(table), *net = g_new0(double, table->row_count),
         *largest = g_new0(double, table->row_count);
  for (uint32_t row = 1; row < table->row_count; row++)
    net[row] = xg_row_is_shared(&diff->rows[row]) ? gains[row] - tracer[row] : 0;
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const xg_function *callee = &diff->both->functions[edge->callee];
    if (!xg_row_is_shared(&diff->rows[edge->callee]))
      net[table->anchors[edge->caller]] += (gains[edge->callee] - tracer[edge->callee]) *
                                           (double)edge->calls.self /
                                           (double)MAX(callee->calls.self, 1);
  }
  /* An added function answers for its callers' net gain, as far as it took that time itself. */
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const uint32_t anchor = table->anchors[edge->caller];
    if (diff->rows[edge->callee].sides[XG_BASE] || net[anchor] <= 0)
      continue;
    const double taken = gains[edge->callee] * (double)edge->calls.self /
                         (double)MAX(diff->both->functions[edge->callee].calls.self, 1);
    const double owed = CLAMP(taken, 0, net[anchor]);
    largest[edge->callee] += owed;
    net[anchor] -= owed;
  }
  for (uint32_t row = 1; row < table->row_count; row++)
    gains[row] = net[row] + largest[row];
  g_free(largest);
  g_free(net);
  g_free(tracer);
}

static void blame_gain(xg_diff_row *row, xg_direction direction, double gain) {
  if (row->direction != direction) {
    const xg_change *calls = &row->changes[XG_MEASURE_CALLS],
                    *mean = &row->changes[XG_MEASURE_MEAN];
    row->cause =
        calls->measured && mean->measured && direction * calls->change > direction * mean->change
            ? XG_MEASURE_CALLS
            : XG_MEASURE_MEAN;
  }
  row->follows = false;
  row->direction = row->changes[row->cause].direction = direction;
  row->changes[row->cause].effect = gain;
}

/* `expected` is the ticks that a run should have gained or lost; with `several` causes, the least
 * of those. Returns the chief row, or the root. */
static uint32_t rank_by_gain(const xg_runs *table, xg_direction direction, double expected,
                             bool several) {
  xg_diff *diff = table->diff;
  double *gains = xg_self_gains(table), most = 0;
  pool_gains(table, gains);
  for (uint32_t row = 1; row < table->row_count; row++)
    most = diff->rows[row].follows ? most : MAX(most, direction * gains[row]);
  uint32_t chief = XG_ROOT;
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    const double gain = row->direction == direction && row->cause == XG_MEASURE_CALLS
                            ? xg_diff_cause(row)->effect
                            : gains[index];
    const double least = several ? expected / 2
                         : row->direction == direction && diff->knows_noise
                             ? telling_part * most
                             : MAX(telling_part * expected, most * rival_part);
    if (direction * gain >= least && direction * gain > 0 && !row->follows)
      blame_gain(row, direction, gain);
    else if (row->direction)
      xg_clear_blame(row);
    if (row->direction &&
        (!chief || direction * gain > direction * xg_diff_cause(&diff->rows[chief])->effect))
      chief = index;
  }
  g_free(gains);
  return chief;
}

static xg_change change_of(const xg_runs *table, const xg_timing *timing, xg_direction direction) {
  const double ticks = xg_runs_ticks(table, timing->seconds[XG_BASE]);
  /* The head's own median could contradict the change, which is of pairs. */
  return (xg_change){true,           {ticks, ticks * (1 + timing->change)},
                     timing->change, timing->low,
                     timing->high,   ticks * timing->change,
                     direction};
}

/* The one that changed most in this direction, or NULL. */
static const xg_benchmark *chief_benchmark(const xg_diff *diff, xg_direction direction) {
  const xg_benchmark *chief = NULL;
  for (size_t i = 0; i < diff->benchmark_count; i++) {
    const xg_benchmark *each = &diff->benchmarks[i];
    if (xg_timing_direction(&each->timing, diff->options.threshold) == direction &&
        (!chief || direction * each->timing.change > direction * chief->timing.change))
      chief = each;
  }
  return chief;
}

/* A loop's unit, or the function that a harness names a benchmark after; else the root. */
static uint32_t row_of_benchmark(const xg_diff *diff, const xg_benchmark *benchmark) {
  char *stem = g_strndup(benchmark->name, strcspn(benchmark->name, "/"));
  uint32_t row = XG_ROOT;
  xg_error_free(xg_lookup_function(diff->both, benchmark->unit ? benchmark->unit : stem, &row));
  g_free(stem);
  return row;
}

/* Where the traces show nothing, as when all of a benchmark is inlined, its own row answers. */
static void blame_benchmark(const xg_runs *table, const xg_benchmark *benchmark,
                            xg_direction direction) {
  xg_diff_row *row = &table->diff->rows[row_of_benchmark(table->diff, benchmark)];
  memset(row->changes, 0, sizeof row->changes);
  row->cause = XG_MEASURE_REPETITION;
  row->changes[row->cause] = change_of(table, &benchmark->timing, direction);
  row->direction = direction;
  row->follows = false;
}

static void locate_in_benchmark(const xg_runs *table, const xg_benchmark *benchmark,
                                xg_direction direction) {
  /* After turns, the runs hold only the benchmarks that changed. */
  const xg_diff *diff = table->diff;
  size_t held = 0, changed = 0;
  double least = fabs(benchmark->timing.change);
  for (size_t i = 0; i < diff->benchmark_count; i++) {
    const xg_timing *timing = &diff->benchmarks[i].timing;
    const bool moved = xg_timing_direction(timing, diff->options.threshold) == direction;
    held += moved || !diff->by_turns;
    changed += moved;
    least = moved ? MIN(least, fabs(timing->change)) : least;
  }
  const double expected = least * table->whole / (double)MAX(held, 1);
  if (!(changed > 1 && rank_by_gain(table, direction, expected, true)) &&
      !rank_by_gain(table, direction, expected, false))
    blame_benchmark(table, benchmark, direction);
}

void xg_locate_benchmark_change(const xg_runs *table, xg_direction direction) {
  const xg_benchmark *benchmark = chief_benchmark(table->diff, direction);
  bool explained = false;
  for (uint32_t index = 1; index < table->row_count; index++)
    explained |= table->diff->rows[index].direction == direction ||
                 table->diff->rows[index].direction == XG_SLOWER;
  if (!benchmark || explained)
    return;
  table->diff->rows[XG_ROOT].direction = XG_UNCHANGED;
  locate_in_benchmark(table, benchmark, direction);
}

/* No function is to blame for a cost below the threshold, but it helps to know where that is. */
static void clear_all(const xg_runs *table, double expected) {
  xg_diff *diff = table->diff;
  for (uint32_t index = 1; index < table->row_count && !diff->benchmark_count; index++)
    diff->unconfirmed += diff->rows[index].direction == XG_SLOWER && diff->knows_noise;
  if (diff->timing.verdict == XG_CLEARLY_SLOWER)
    diff->suspect = rank_by_gain(table, XG_SLOWER, expected, false);
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_clear_blame(&diff->rows[index]);
    diff->rows[index].follows = false;
  }
}

void xg_locate_timed_change(const xg_runs *table, xg_direction direction) {
  xg_diff *diff = table->diff;
  xg_diff_row *whole = &diff->rows[XG_ROOT];
  xg_clear_blame(whole);
  whole->cause = XG_MEASURE_MEAN;
  whole->changes[XG_MEASURE_TYPICAL] = (xg_change){0};
  xg_change *time = &whole->changes[XG_MEASURE_MEAN];
  if (diff->timing.pairs)
    *time = change_of(table, &diff->timing, XG_UNCHANGED);
  const xg_benchmark *benchmark = direction ? chief_benchmark(diff, direction) : NULL;
  if (!direction)
    clear_all(table, fabs(time->effect));
  else if (benchmark)
    locate_in_benchmark(table, benchmark, direction);
  else if (!rank_by_gain(table, direction, fabs(time->effect), false))
    whole->direction = time->direction = direction;
}

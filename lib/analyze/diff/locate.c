/* Where untraced runs have told whether the program changed, the traces only say where. */
#include "analyze/diff/runs.h"

#include <math.h>

/* Of the whole change: less is noise, once untraced runs have told how large it is. */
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
      net[table->keepers[edge->caller]] += (gains[edge->callee] - tracer[edge->callee]) *
                                           (double)edge->calls.self /
                                           (double)MAX(callee->calls.self, 1);
  }
  /* An added function answers for its callers' net gain, as far as it took that time itself. */
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const uint32_t keeper = table->keepers[edge->caller];
    if (diff->rows[edge->callee].sides[XG_BASE] || net[keeper] <= 0)
      continue;
    const double taken = gains[edge->callee] * (double)edge->calls.self /
                         (double)MAX(diff->both->functions[edge->callee].calls.self, 1);
    const double owed = CLAMP(taken, 0, net[keeper]);
    largest[edge->callee] += owed;
    net[keeper] -= owed;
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

static void rank_by_gain(const xg_runs *table, xg_direction direction) {
  xg_diff *diff = table->diff;
  double *gains = xg_self_gains(table), most = 0;
  pool_gains(table, gains);
  for (uint32_t row = 1; row < table->row_count; row++)
    most = diff->rows[row].follows ? most : MAX(most, direction * gains[row]);
  const double expected =
      fabs(diff->timing.change) * xg_runs_ticks(table, diff->timing.seconds[XG_BASE]);
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    const double gain = row->direction == direction && row->cause == XG_MEASURE_CALLS
                            ? xg_diff_cause(row)->effect
                            : gains[index];
    const double least = row->direction == direction && diff->knows_noise
                             ? telling_part * most
                             : MAX(telling_part * expected, most * rival_part);
    if (direction * gain >= least && direction * gain > 0 && !row->follows)
      blame_gain(row, direction, gain);
    else if (row->direction)
      xg_acquit(row);
  }
  g_free(gains);
}

void xg_diff_heed_timing(const xg_runs *table) {
  xg_diff *diff = table->diff;
  const xg_timing *timing = &diff->timing;
  if (!timing->pairs || diff->options.stat.kind != XG_STAT_NONE)
    return;
  const xg_direction direction = timing->verdict == XG_CLEARLY_SLOWER   ? XG_SLOWER
                                 : timing->verdict == XG_CLEARLY_FASTER ? XG_FASTER
                                                                        : XG_UNCHANGED;
  if (direction)
    rank_by_gain(table, direction);
  bool explained = false;
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    const bool large =
        !xg_row_is_shared(row) ||
        xg_direction_beyond(log1p(xg_diff_cause(row)->change), diff->options.threshold);
    diff->unconfirmed += row->direction == XG_SLOWER && !direction;
    if (row->direction && (!direction || (!large && !xg_direction_beyond(log1p(timing->change),
                                                                         diff->options.threshold))))
      xg_acquit(row);
    explained |= row->direction != XG_UNCHANGED;
  }
  xg_diff_row *whole = &diff->rows[XG_ROOT];
  const double ticks = xg_runs_ticks(table, 1);
  whole->cause = XG_MEASURE_MEAN;
  whole->direction = direction && !explained
                         ? xg_direction_beyond(log1p(timing->change), diff->options.threshold)
                         : XG_UNCHANGED;
  whole->changes[XG_MEASURE_TYPICAL] = (xg_change){0};
  whole->changes[XG_MEASURE_MEAN] = (xg_change){
      true,
      /* The head's own median could contradict the change, which is of pairs. */
      {ticks * timing->seconds[XG_BASE], ticks * timing->seconds[XG_BASE] * (1 + timing->change)},
      timing->change,
      timing->low,
      timing->high,
      ticks * timing->seconds[XG_BASE] * timing->change,
      whole->direction};
}

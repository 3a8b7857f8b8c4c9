#include "analyze/diff/attribute/attribute.h"

#include "analyze/diff/attribute/excuse.h"
#include "analyze/diff/attribute/follow.h"
#include "analyze/diff/attribute/gains.h"
#include "analyze/diff/attribute/holders.h"
#include "analyze/diff/attribute/lists.h"
#include "analyze/diff/attribute/locate.h"

#include <math.h>

/* What a tracer of unknown cost can add to a call that is no longer inlined. */
static const double probe_seconds = 200e-9;

/* The change in a call's self time that tells most; a slower one if there is any. */
static xg_measure time_cause(const xg_diff_row *row) {
  static const xg_measure order[] = {XG_MEASURE_TYPICAL, XG_MEASURE_TAIL, XG_MEASURE_MEAN};
  for (xg_direction direction = XG_SLOWER; direction >= XG_FASTER; direction -= 2)
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
      if (row->changes[order[i]].direction == direction)
        return order[i];
  return row->changes[XG_MEASURE_TYPICAL].measured ? XG_MEASURE_TYPICAL : XG_MEASURE_MEAN;
}

static void choose_cause(const xg_runs *table, uint32_t index) {
  xg_diff_row *row = &table->diff->rows[index];
  row->cause = time_cause(row);
  xg_change *time = &row->changes[row->cause];
  const xg_change *calls = &row->changes[XG_MEASURE_CALLS], *mean = &row->changes[XG_MEASURE_MEAN];
  /* A percentile sees only part of what its calls lost. */
  if (time->direction && mean->direction == time->direction &&
      fabs(mean->effect) > fabs(time->effect))
    time->effect = mean->effect;
  if (time->direction && calls->direction == -time->direction) {
    /* Fewer but longer calls, or the reverse: what counts is their product. */
    double net = (1 + calls->change) * (1 + mean->change);
    row->direction = xg_is_past(table->diff, net, 1, XG_SLOWER)   ? XG_SLOWER
                     : xg_is_past(table->diff, net, 1, XG_FASTER) ? XG_FASTER
                                                                  : XG_UNCHANGED;
    if (row->direction == calls->direction)
      row->cause = XG_MEASURE_CALLS;
    return;
  }
  if (!time->measured ||
      (calls->direction && (!time->direction || fabs(calls->effect) > fabs(time->effect))))
    row->cause = XG_MEASURE_CALLS;
  row->direction = xg_diff_cause(row)->direction;
}

/* A new function is to blame if it takes time that its caller did not spend before, in itself or
 * in callees that are gone. The reverse holds for a removed one. */
static void blame_one_sided(const xg_runs *table, uint32_t index) {
  xg_diff_row *row = &table->diff->rows[index];
  xg_side side = row->sides[XG_HEAD] ? XG_HEAD : XG_BASE;
  xg_direction direction = side == XG_HEAD ? XG_SLOWER : XG_FASTER;
  const xg_change *anchor = &table->with_one_sided[table->anchors[index]];
  double self = xg_runs_mean(table, index, side, XG_STAT(SELF));
  const xg_calls *all = &row->sides[side]->calls;
  double calls = (double)(all->count + all->open) / (double)table->diff->sides[side]->runs;
  double probes = xg_doubtful_cost(table);
  if (!table->diff->both->recording.ours && isfinite(xg_runs_ticks(table, 1)))
    probes = MAX(probes, xg_runs_ticks(table, probe_seconds));
  row->cause = XG_MEASURE_MEAN;
  xg_change *change = &row->changes[XG_MEASURE_MEAN];
  *change = (xg_change){.change = NAN, .low = NAN, .high = NAN, .effect = direction * self};
  change->values[side] = self / MAX(calls, 1);
  double net = fabs(anchor->effect);
  if (anchor->direction != direction || table->diff->options.stat.kind == XG_STAT_COUNT ||
      self < net / 10 || MIN(net, self) < probes * calls)
    return;
  row->direction = change->direction = direction;
  change->effect = direction * MIN(net, self);
}

/* The ticks by which the rows that are not to blame were blocked for longer in a run. */
static double further_waiting(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  double ticks = 0;
  for (const xg_diff_row *row = diff->rows + 1; row < diff->rows + table->row_count; row++)
    for (xg_side side = 0; side < XG_SIDES; side++)
      if (!row->direction && row->sides[side])
        ticks += (side == XG_HEAD ? 1 : -1) *
                 (double)xg_blocked_self(diff->sides[side], row->sides[side]) /
                 (double)diff->sides[side]->runs;
  return ticks;
}

/* The whole program is to blame for a change everywhere, or one that its functions leave open. */
static void blame_whole(const xg_runs *table) {
  xg_diff *diff = table->diff;
  xg_diff_row *whole = &diff->rows[XG_ROOT];
  const xg_change *time = &whole->changes[XG_MEASURE_MEAN];
  xg_change *speed = &whole->changes[XG_MEASURE_TYPICAL];
  whole->cause = speed->direction && speed->direction != time->direction ? XG_MEASURE_TYPICAL
                                                                         : XG_MEASURE_MEAN;
  const xg_change *calls = &whole->changes[XG_MEASURE_CALLS];
  diff->tracer_effect = (calls->values[XG_HEAD] - calls->values[XG_BASE]) * xg_doubtful_cost(table);
  double unexplained =
      time->effect - (diff->tracer_effect * time->effect > 0 ? diff->tracer_effect : 0);
  bool any = false;
  for (size_t row = 1; row < table->row_count; row++) {
    if (!time->direction || diff->rows[row].direction != time->direction)
      continue;
    unexplained -= xg_diff_cause(&diff->rows[row])->effect;
    any = true;
  }
  /* Each thread that waits for a slow one counts its delay again. */
  if (any && diff->both->threads > diff->both->runs)
    unexplained -= further_waiting(table);
  if (diff->options.stat.kind != XG_STAT_COUNT &&
      (speed->direction ||
       xg_is_past(diff, table->whole + unexplained, table->whole, time->direction)))
    whole->direction = xg_diff_cause(whole)->direction;
}

static void blame_rows(const xg_runs *table) {
  xg_diff *diff = table->diff;
  xg_stat_kind chosen = diff->options.stat.kind;
  xg_excuse_inlining(table);
  if (chosen == XG_STAT_NONE || chosen == XG_STAT_COUNT)
    xg_drop_following_callees(table);
  else if (chosen != XG_STAT_SELF)
    xg_drop_following_callers(table);

  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    if (!xg_row_is_shared(row)) {
      blame_one_sided(table, index);
    } else if (chosen == XG_STAT_NONE) {
      choose_cause(table, index);
    } else {
      row->cause = chosen == XG_STAT_COUNT ? XG_MEASURE_CALLS : XG_MEASURE_STAT;
      row->direction = xg_diff_cause(row)->direction;
    }
    row->follows &= !row->direction;
    if (row->follows && chosen == XG_STAT_NONE)
      row->cause = XG_MEASURE_CALLS;
  }
}

void xg_diff_attribute(const xg_runs *table, const xg_normalised *normalised, xg_direction timed) {
  xg_diff *diff = table->diff;
  blame_rows(table);
  xg_excuse_rows(table, normalised);
  blame_whole(table);
  if (diff->by_turns) {
    xg_locate_timed_change(table, timed);
  } else if (diff->options.stat.kind == XG_STAT_NONE) {
    xg_locate_benchmark_change(table, XG_SLOWER);
    xg_locate_benchmark_change(table, XG_FASTER);
  }
  if (diff->options.stat.kind == XG_STAT_NONE)
    xg_blame_holders(table);
  xg_diff_row *whole = &diff->rows[XG_ROOT];
  whole->follows = !whole->direction && (timed || xg_diff_cause(whole)->direction);
  xg_fill_lists(normalised, diff);
}

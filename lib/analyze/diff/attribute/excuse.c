#include "analyze/diff/attribute/excuse.h"

#include "analyze/diff/attribute/gains.h"

#include <math.h>

/* How much of a change its neighbours must have lost for it to have only moved. */
static const double moved_part = 0.75;

/* The work that inlining may have moved into or out of a function, in a run of each side. */
typedef struct {
  double time[XG_SIDES];  /* of its callees along edges that only this side has */
  double calls[XG_SIDES]; /* along such edges, from callers that do the work on the other side */
} moved_work;

static moved_work *find_moved_work(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  moved_work *moved = g_new0(moved_work, table->row_count);
  for (size_t i = 0; i < diff->both->edge_count; i++) {
    const xg_edge *edge = &diff->both->edges[i];
    uint32_t anchor = table->anchors[edge->caller];
    for (xg_side side = 0; side < XG_SIDES; side++) {
      if (xg_diff_edge(diff, !side, edge->caller, edge->callee))
        continue;
      double time = xg_edge_value(diff, side, edge, XG_STAT(SELF));
      moved[anchor].time[side] += time;
      double taken_over = xg_runs_mean(table, anchor, !side, XG_STAT(SELF)) -
                          xg_runs_mean(table, anchor, side, XG_STAT(SELF));
      if (anchor == edge->caller && time > 0 && taken_over >= time / 2)
        moved[edge->callee].calls[side] += xg_edge_value(diff, side, edge, XG_STAT(COUNT));
    }
  }
  return moved;
}

static void excuse_moved_work(const xg_runs *table, uint32_t row, const moved_work *moved) {
  const xg_diff *diff = table->diff;
  for (xg_measure measure = 0; measure < XG_MEASURE_STAT; measure++) {
    xg_change *change = &diff->rows[row].changes[measure];
    xg_side more = change->direction == XG_SLOWER ? XG_HEAD : XG_BASE;
    double values[XG_SIDES] = {change->values[XG_BASE],
                               change->values[XG_BASE] * (1 + change->change)};
    double excused =
        measure == XG_MEASURE_CALLS
            ? moved->calls[more]
            : moved->time[!more] / MAX(xg_runs_mean(table, row, !more, XG_STAT(COUNT)), 1);
    values[more] -= excused;
    if (excused > 0 && !xg_is_past(diff, values[XG_HEAD], values[XG_BASE], change->direction))
      change->direction = XG_UNCHANGED;
  }
}

void xg_excuse_inlining(const xg_runs *table) {
  moved_work *moved = find_moved_work(table);
  for (uint32_t row = 1; row < table->row_count; row++)
    excuse_moved_work(table, row, &moved[row]);
  g_free(moved);
}

static bool is_by_time(const xg_diff_row *row) {
  return row->direction && row->cause != XG_MEASURE_CALLS && row->cause != XG_MEASURE_STAT;
}

/* Work also moves along an edge that both sides have, as when a call becomes a tail call. */
static void excuse_trades(const xg_runs *table, const double *gains) {
  xg_diff *diff = table->diff;
  double *traded = g_new0(double, table->row_count);
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const xg_diff_row *caller = &diff->rows[edge->caller], *callee = &diff->rows[edge->callee];
    if (is_by_time(caller) && is_by_time(callee) && caller->direction != callee->direction) {
      traded[edge->caller] += fabs(gains[edge->callee]);
      traded[edge->callee] += fabs(gains[edge->caller]);
    }
  }
  for (uint32_t row = 1; row < table->row_count; row++)
    if (traded[row] > 0 && traded[row] >= moved_part * fabs(gains[row]) &&
        moved_part * traded[row] <= fabs(gains[row]))
      xg_clear_blame(&diff->rows[row]);
  g_free(traded);
}

static void excuse_if_waiting(xg_diff *diff, uint32_t index, uint64_t ticks) {
  xg_diff_row *row = &diff->rows[index];
  if (row->direction &&
      10 * (double)xg_blocked_self(diff->both, &diff->both->functions[index]) > 9 * (double)ticks) {
    row->follows = true;
    xg_clear_blame(row);
  }
}

/* A thread that joins the others, or that is still waiting at the end, lasts as long as they do. */
static void excuse_waiting(const xg_runs *table) {
  xg_diff *diff = table->diff;
  const xg_profile *both = diff->both;
  if (both->threads <= both->runs)
    return;
  for (const xg_edge *edge = both->edges;
       edge < both->edges + both->edge_count && edge->caller == XG_ROOT; edge++)
    if (both->functions[edge->callee].calls.count <= both->runs)
      excuse_if_waiting(diff, edge->callee, both->functions[edge->callee].calls.total);
  for (uint32_t row = 1; row < table->row_count; row++)
    if (xg_calls_time(both, &both->functions[row].calls) > 2 * both->functions[row].calls.sum)
      excuse_if_waiting(diff, row, both->functions[row].calls.self);
}

static bool some_loop_moved(const xg_diff *diff, xg_direction direction) {
  bool moved = false;
  for (size_t i = 0; i < diff->benchmark_count; i++) {
    const xg_timing *timing = &diff->benchmarks[i].timing;
    const double nearest = direction == XG_SLOWER ? timing->low : timing->high;
    moved |= direction * (isnan(nearest) ? timing->change : nearest) > 0;
  }
  return moved;
}

/* What a function takes for each of several loops is only estimated, so its change needs theirs.
 * The own code of one that has a loop is scaled whole, set-up and all, so only much of it counts.
 */
static void excuse_around_loops(const xg_runs *table, const xg_normalised *normalised) {
  const xg_diff *diff = table->diff;
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    const unsigned marks = normalised->marks[index];
    const bool slight =
        fabs(xg_diff_cause(row)->effect) < diff->options.threshold * table->whole / 2;
    if (!(marks & XG_ROW_COUNTS) || ((marks & XG_ROW_HAS_LOOP) && slight) ||
        ((marks & XG_ROW_MIXED) && !some_loop_moved(diff, row->direction)))
      xg_clear_blame(row);
    row->follows &= (marks & XG_ROW_COUNTS) != 0;
  }
}

void xg_excuse_rows(const xg_runs *table, const xg_normalised *normalised) {
  xg_diff *diff = table->diff;
  double *gains = xg_self_gains(table), *tracer = xg_tracer_gains(table),
         *doubts = xg_counting_doubts(table);
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    const double effect = xg_diff_cause(row)->effect;
    const double own = xg_runs_mean(table, index, XG_BASE, XG_STAT(SELF));
    const double doubt = doubts[index] + (tracer[index] * effect > 0 ? fabs(tracer[index]) : 0);
    if (is_by_time(row) && xg_row_is_shared(row) && doubt > 0 &&
        fabs(effect) - doubt < diff->options.threshold * own) {
      xg_clear_blame(row);
      diff->by_tracer++;
    }
  }
  excuse_trades(table, gains);
  excuse_waiting(table);
  excuse_around_loops(table, normalised);
  g_free(doubts);
  g_free(tracer);
  g_free(gains);
}

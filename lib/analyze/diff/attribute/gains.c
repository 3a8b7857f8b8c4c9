#include "analyze/diff/attribute/gains.h"

#include <math.h>

double xg_doubtful_cost(const xg_runs *table) {
  const xg_recording *recording = &table->diff->both->recording;
  if (recording->estimated_overhead > 0)
    return recording->estimated_overhead;
  if (recording->ours && recording->overhead_per_call > 0)
    return recording->overhead_per_call / 2; /* what is taken out is not exactly what it cost */
  return 0;
}

double xg_edge_value(const xg_diff *diff, xg_side side, const xg_edge *edge, xg_stat stat) {
  double value;
  const xg_calls *calls = xg_diff_edge(diff, side, edge->caller, edge->callee);
  return xg_diff_value(diff, side, calls, stat, &value) ? value : 0;
}

bool xg_is_past(const xg_diff *diff, double value, double other, xg_direction direction) {
  double factor = 1 + diff->options.threshold;
  return direction == XG_SLOWER ? value > other * factor : value * factor < other;
}

double *xg_self_gains(const xg_runs *table) {
  double *gains = g_new0(double, table->row_count), drift[XG_SIDES] = {0, 0};
  for (size_t i = 0; i < table->run_count; i++)
    drift[table->runs[i].side] +=
        table->runs[i].drift / (double)table->diff->run_counts[table->runs[i].side];
  double *values = g_new(double, table->run_count);
  for (uint32_t row = 1; row < table->row_count; row++) {
    for (xg_side side = 0; side < XG_SIDES; side++) {
      size_t count = 0;
      for (const xg_run *run = table->runs; run < table->runs + table->run_count; run++) {
        const xg_function *function = &run->profile->functions[run->functions[row]];
        const double blocked = (double)xg_blocked_self(run->profile, function);
        if (run->side == side)
          values[count++] = (blocked + ((double)function->calls.self - blocked) *
                                           exp(drift[XG_BASE] - run->drift)) *
                            run->scale * run->weight;
      }
      gains[row] += (side == XG_HEAD ? 1 : -1) * xg_quantile(values, count, 0.5);
    }
  }
  g_free(values);
  return gains;
}

double *xg_tracer_gains(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  const double half = xg_doubtful_cost(table) / 2;
  double *gains = g_new0(double, table->row_count);
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const double more = xg_edge_value(diff, XG_HEAD, edge, XG_STAT(COUNT)) -
                        xg_edge_value(diff, XG_BASE, edge, XG_STAT(COUNT));
    gains[edge->caller] += more * half;
    gains[edge->callee] += xg_row_is_shared(&diff->rows[edge->callee]) ? 0 : more * half;
  }
  return gains;
}

static double timed_part(const xg_calls *calls) {
  return 1 - (double)calls->counted / (double)MAX(calls->count, 1);
}

double *xg_counting_doubts(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  double *doubts = g_new0(double, table->row_count);
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const xg_calls *base = xg_diff_edge(diff, XG_BASE, edge->caller, edge->callee),
                   *head = xg_diff_edge(diff, XG_HEAD, edge->caller, edge->callee);
    if (!base || !head)
      continue;
    const double calls = MIN(xg_edge_value(diff, XG_BASE, edge, XG_STAT(COUNT)),
                             xg_edge_value(diff, XG_HEAD, edge, XG_STAT(COUNT)));
    const double doubt =
        fabs(timed_part(head) - timed_part(base)) * calls * diff->both->recording.overhead_per_call;
    doubts[edge->caller] += doubt;
    doubts[edge->callee] += doubt;
  }
  return doubts;
}

void xg_clear_blame(xg_diff_row *row) {
  row->direction = XG_UNCHANGED;
  for (xg_measure measure = 0; measure < XG_MEASURE_COUNT_; measure++)
    row->changes[measure].direction = XG_UNCHANGED;
}

void xg_list_beneath(xg_diff_row *row, xg_diff_part part) {
  for (size_t i = 0; i < XG_DIFF_PARTS && part.name; i++) {
    const xg_diff_part kept = row->beneath[i];
    if (!kept.name || fabs(part.effect) > fabs(kept.effect)) {
      row->beneath[i] = part;
      part = kept;
    }
  }
}

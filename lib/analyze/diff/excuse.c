/* Changes that stand out, and yet are no fault of the function. */
#include "analyze/diff/runs.h"

#include <math.h>

/* How much of a change its neighbours must have lost for it to have only moved. */
static const double moved_part = 0.75;

double xg_doubtful_cost(const xg_runs *table) {
  const xg_recording *recording = &table->diff->both->recording;
  if (recording->estimated_overhead > 0)
    return recording->estimated_overhead;
  if (recording->ours && recording->overhead_per_call > 0)
    return recording->overhead_per_call / 2; /* what is taken out is not exactly what it cost */
  return 0;
}

static double edge_calls(const xg_diff *diff, xg_side side, const xg_edge *edge) {
  double count;
  return xg_diff_value(diff, side, xg_diff_edge(diff, side, edge->caller, edge->callee),
                       XG_STAT(COUNT), &count)
             ? count
             : 0;
}

/* For each row, the self time that it gained in a run, net of the machine's drift. */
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

/* For each row, the most that more traced calls, its own and its callees', can have added to it. */
double *xg_tracer_gains(const xg_runs *table) {
  const xg_diff *diff = table->diff;
  const double half = xg_doubtful_cost(table) / 2;
  double *gains = g_new0(double, table->row_count);
  for (const xg_edge *edge = diff->both->edges; edge < diff->both->edges + diff->both->edge_count;
       edge++) {
    const double more = edge_calls(diff, XG_HEAD, edge) - edge_calls(diff, XG_BASE, edge);
    gains[edge->caller] += more * half;
    gains[edge->callee] += xg_row_is_shared(&diff->rows[edge->callee]) ? 0 : more * half;
  }
  return gains;
}

static bool is_by_time(const xg_diff_row *row) {
  return row->direction && row->cause != XG_MEASURE_CALLS && row->cause != XG_MEASURE_STAT;
}

void xg_acquit(xg_diff_row *row) {
  row->direction = XG_UNCHANGED;
  for (xg_measure measure = 0; measure < XG_MEASURE_COUNT_; measure++)
    row->changes[measure].direction = XG_UNCHANGED;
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
      xg_acquit(&diff->rows[row]);
  g_free(traded);
}

/* A thread that waits for another slows down with it. */
static void excuse_waiting(const xg_runs *table) {
  xg_diff *diff = table->diff;
  for (const xg_edge *edge = diff->both->edges;
       edge < diff->both->edges + diff->both->edge_count && edge->caller == XG_ROOT; edge++) {
    const xg_function *function = &diff->both->functions[edge->callee];
    if (diff->both->threads > diff->both->runs && function->calls.count <= diff->both->runs &&
        10 * (double)xg_blocked_self(diff->both, function) > 9 * (double)function->calls.total) {
      diff->rows[edge->callee].follows = true;
      xg_acquit(&diff->rows[edge->callee]);
    }
  }
}

void xg_diff_excuse(const xg_runs *table) {
  xg_diff *diff = table->diff;
  double *gains = xg_self_gains(table), *tracer = xg_tracer_gains(table);
  for (uint32_t index = 1; index < table->row_count; index++) {
    xg_diff_row *row = &diff->rows[index];
    const double effect = xg_diff_cause(row)->effect;
    const double own = xg_runs_mean(table, index, XG_BASE, XG_STAT(SELF));
    if (is_by_time(row) && xg_row_is_shared(row) && tracer[index] * effect > 0 &&
        fabs(effect) - fabs(tracer[index]) < diff->options.threshold * own) {
      xg_acquit(row);
      diff->by_tracer++;
    }
  }
  excuse_trades(table, gains);
  excuse_waiting(table);
  g_free(tracer);
  g_free(gains);
}

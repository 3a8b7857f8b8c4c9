#include "analyze/diff/measure/table.h"

#include "analyze/diff/normalise/edges.h"
#include "support/containers/array.h"

#include <math.h>

enum { CALLS_FOR_A_TAIL = 100, FUNCTIONS_FOR_DRIFT = 5 };

/* A peer has moved by no more than this many standard errors. */
static const double peer_errors = 2.5;

static bool is_time(xg_measure measure, xg_stat stat) {
  return measure != XG_MEASURE_CALLS && (measure != XG_MEASURE_STAT || stat.kind != XG_STAT_COUNT);
}

static double mean_of_middle_half(const xg_histogram *histogram) {
  double count = 0;
  for (size_t i = 0; i < histogram->size; i++)
    count += (double)histogram->bins[i].count;
  double from = count / 4, to = count - from, seen = 0, sum = 0;
  for (size_t i = 0; i < histogram->size && seen < to; i++) {
    double next = seen + (double)histogram->bins[i].count, inside = MIN(next, to) - MAX(seen, from);
    sum += MAX(inside, 0) * (double)xg_bucket_middle(histogram->bins[i].bucket);
    seen = next;
  }
  return sum / (to - from);
}

/* A time that no sample fell in is not 0, but about half of one. */
static bool read_stat(const xg_profile *profile, const xg_calls *calls, xg_stat stat,
                      double *value) {
  const double half = (double)profile->recording.sample_period / 2;
  if (!xg_calls_value(profile, calls, stat, value) ||
      (xg_stat_is_sampled(calls, stat) && calls->sampled && !half))
    return false;
  const double least = calls->sampled ? half : MIN(half, (double)calls->total);
  if (xg_stat_is_sampled(calls, stat))
    *value = MAX(*value, stat.kind == XG_STAT_MEAN ? least / (double)calls->count : least);
  return true;
}

static bool read_value(const xg_profile *profile, const xg_function *function, xg_measure measure,
                       xg_stat stat, double *value) {
  const xg_calls *calls = &function->calls;
  switch (measure) {
  case XG_MEASURE_TYPICAL:
    if (!function->self_histogram || !function->self_histogram->size)
      return false;
    *value = mean_of_middle_half(function->self_histogram);
    return true;
  case XG_MEASURE_MEDIAN:
    *value = (double)function->self_med;
    return profile->has_self_med && calls->count;
  case XG_MEASURE_CALLS:
    *value = (double)calls->count + (double)calls->open;
    return true;
  case XG_MEASURE_MEAN:
    return read_stat(profile, calls, XG_STAT(SELF), value);
  case XG_MEASURE_TAIL:
    if (!function->self_histogram || calls->count < CALLS_FOR_A_TAIL)
      return false;
    *value = (double)xg_histogram_percentile(function->self_histogram, XG_P99);
    return true;
  default:
    return read_stat(profile, calls, stat, value);
  }
}

bool xg_run_value(const xg_runs *table, const xg_run *run, uint32_t row, xg_measure measure,
                  double *value) {
  /* The root's values are all 0, like those of a function that the run did not call. */
  const xg_function *function = &run->profile->functions[run->functions[row]];
  const xg_diff *diff = table->diff;
  const xg_function *in_all = &diff->both->functions[row];
  if (measure == XG_MEASURE_STAT && xg_is_idle(&in_all->calls) &&
      (xg_is_latency(diff->options.stat) || diff->options.stat.kind == XG_STAT_SUM))
    return false;
  if ((in_all->lumped || 20 * in_all->calls.idle > in_all->calls.self) &&
      (measure == XG_MEASURE_TYPICAL || measure == XG_MEASURE_MEDIAN || measure == XG_MEASURE_TAIL))
    return false;
  if (measure == XG_MEASURE_TYPICAL &&
      (!in_all->self_histogram || in_all->calls.count < XG_FEW_CALLS * table->run_count))
    measure = XG_MEASURE_MEDIAN;
  if (!read_value(run->profile, function, measure, diff->options.stat, value))
    return false;
  bool counted = diff->both->stats & XG_HAS(XG_STAT_COUNT);
  if (measure == XG_MEASURE_MEAN && counted)
    *value /= (double)MAX(function->calls.count + function->calls.open, 1);
  if (is_time(measure, diff->options.stat))
    *value *= run->scale;
  if (measure == XG_MEASURE_CALLS || (measure == XG_MEASURE_MEAN && !counted) ||
      (measure == XG_MEASURE_STAT && xg_stat_adds_up(diff->options.stat)))
    *value *= run->weight;
  return measure != XG_MEASURE_CALLS || counted;
}

double xg_runs_mean(const xg_runs *table, uint32_t row, xg_side side, xg_stat stat) {
  const xg_function *function = table->diff->rows[row].sides[side];
  double value;
  return function && xg_diff_value(table->diff, side, &function->calls, stat, &value) ? value : 0;
}

double xg_runs_ticks(const xg_runs *table, double seconds) {
  const xg_profile *both = table->diff->both;
  return both->ticks_per_second && !both->unit ? seconds * (double)both->ticks_per_second
                                               : INFINITY;
}

/* The logarithm of a row's typical time in each run, if it is called often in all of them. */
static bool read_reference(const xg_runs *table, uint32_t row, double *logs) {
  for (size_t i = 0; i < table->run_count; i++) {
    const xg_run *run = &table->runs[i];
    double value;
    if (run->profile->functions[run->functions[row]].calls.count < XG_FEW_CALLS ||
        !xg_run_value(table, run, row, XG_MEASURE_TYPICAL, &value) || value <= 0)
      return false;
    logs[i] = log(value);
  }
  return true;
}

/* A run's drift is the median, over functions, of how far they are from their mean in all runs. */
static void measure_drift(xg_runs *table) {
  size_t runs = table->run_count, rows = table->row_count, references = 0;
  double *logs = g_new(double, runs), *deviations = g_new(double, runs *rows);
  for (uint32_t row = 1; row < rows; row++) {
    if (!read_reference(table, row, logs))
      continue;
    double mean = 0;
    for (size_t i = 0; i < runs; i++)
      mean += logs[i] / (double)runs;
    for (size_t i = 0; i < runs; i++)
      deviations[i * rows + references] = logs[i] - mean;
    references++;
  }
  table->has_drift = references >= FUNCTIONS_FOR_DRIFT;
  for (size_t i = 0; table->has_drift && i < runs; i++)
    table->runs[i].drift = xg_quantile(&deviations[i * rows], references, 0.5);
  g_free(deviations);
  g_free(logs);
}

static bool seems_unchanged(const xg_runs *table, const double *logs) {
  xg_observation *observations = table->observations;
  for (size_t i = 0; i < table->run_count; i++)
    observations[i] =
        (xg_observation){logs[i], table->runs[i].drift, table->runs[i].side == XG_HEAD};
  xg_shift fit;
  xg_fit_shift(observations, table->run_count, &fit);
  return fabs(fit.shift) <= peer_errors * sqrt(fit.variance * fit.leverage);
}

static int longest_first(const void *left, const void *right, void *context) {
  const xg_function *functions = context;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  int order = XG_COMPARE(functions[b].self_med, functions[a].self_med);
  return order ? order : XG_COMPARE(a, b);
}

static void choose_peers(xg_runs *table) {
  double *logs = g_new(double, table->run_count);
  uint32_t *order = g_new(uint32_t, table->row_count);
  for (uint32_t row = 0; row < table->row_count; row++)
    order[row] = row;
  g_qsort_with_data(order, (gint)table->row_count, sizeof *order, longest_first,
                    table->diff->both->functions);
  for (size_t i = 0; i < table->row_count && table->peer_count < XG_MOST_PEERS; i++) {
    if (!read_reference(table, order[i], logs) || !seems_unchanged(table, logs))
      continue;
    for (size_t run = 0; run < table->run_count; run++)
      table->runs[run].peers[table->peer_count] = logs[run];
    table->peers[table->peer_count++] = order[i];
  }
  g_free(order);
  g_free(logs);
}

enum { NO_ANCHOR = -1 };

/* Gives each added or removed function its heaviest caller among those on both sides. */
static void find_direct_anchors(xg_runs *table) {
  const xg_diff *diff = table->diff;
  uint64_t *heaviest = g_new0(uint64_t, table->row_count);
  for (uint32_t row = 1; row < table->row_count; row++)
    table->anchors[row] = xg_row_is_shared(&diff->rows[row]) ? row : (uint32_t)NO_ANCHOR;
  for (size_t i = 0; i < diff->both->edge_count; i++) {
    const xg_edge *edge = &diff->both->edges[i];
    if (table->anchors[edge->caller] == edge->caller &&
        table->anchors[edge->callee] != edge->callee &&
        edge->calls.total >= heaviest[edge->callee]) {
      heaviest[edge->callee] = edge->calls.total;
      table->anchors[edge->callee] = edge->caller;
    }
  }
  g_free(heaviest);
}

/* The rest inherit theirs. */
static void find_anchors(xg_runs *table) {
  const xg_profile *both = table->diff->both;
  table->anchors = g_new0(uint32_t, table->row_count);
  find_direct_anchors(table);
  size_t *first_edges = xg_first_edges(both), pending = 0;
  uint32_t *stack = g_new(uint32_t, table->row_count);
  for (uint32_t row = 1; row < table->row_count; row++)
    if (table->anchors[row] != (uint32_t)NO_ANCHOR)
      stack[pending++] = row;
  while (pending) {
    uint32_t row = stack[--pending];
    for (size_t i = first_edges[row]; i < first_edges[row + 1]; i++) {
      uint32_t callee = both->edges[i].callee;
      if (table->anchors[callee] == (uint32_t)NO_ANCHOR) {
        table->anchors[callee] = table->anchors[row];
        stack[pending++] = callee;
      }
    }
  }
  for (uint32_t row = 1; row < table->row_count; row++)
    if (table->anchors[row] == (uint32_t)NO_ANCHOR)
      table->anchors[row] = XG_ROOT;
  g_free(stack);
  g_free(first_edges);
}

static void add_up_one_sided(const xg_runs *table, xg_run *run) {
  run->one_sided = g_new0(double, table->row_count);
  for (size_t i = 0; i < run->profile->edge_count; i++) {
    const xg_edge *edge = &run->profile->edges[i];
    uint32_t caller = run->profile->functions[edge->caller].id,
             callee = run->profile->functions[edge->callee].id;
    if (table->anchors[callee] != callee)
      run->one_sided[table->anchors[caller]] += (double)edge->calls.self * run->scale * run->weight;
  }
}

void xg_runs_init(xg_runs *table, xg_diff *diff, const xg_matched *matched) {
  xg_profile *const *profiles = matched->runs;
  size_t count = matched->count;
  *table = (xg_runs){
      .diff = diff,
      .row_count = matched->row_count,
      .runs = g_new(xg_run, count),
      .run_count = count,
      .observations = g_new(xg_observation, count),
      .whole = (double)diff->sides[XG_BASE]->whole / (double)diff->sides[XG_BASE]->runs,
  };
  find_anchors(table);
  for (size_t i = 0; i < count; i++) {
    uint64_t from = profiles[i]->ticks_per_second, to = diff->both->ticks_per_second;
    xg_run *run = &table->runs[i];
    *run = (xg_run){.profile = profiles[i],
                    .side = xg_side_of_run(matched, i),
                    .functions = g_new0(uint32_t, matched->row_count),
                    .weight = 1 / (double)profiles[i]->runs,
                    .scale = from && to ? (double)to / (double)from : 1};
    for (uint32_t j = 1; j < profiles[i]->function_count; j++)
      run->functions[profiles[i]->functions[j].id] = j;
    add_up_one_sided(table, run);
  }
  measure_drift(table);
  choose_peers(table);
}

void xg_runs_clear(xg_runs *table) {
  for (size_t i = 0; i < table->run_count; i++) {
    g_free(table->runs[i].functions);
    g_free(table->runs[i].one_sided);
  }
  g_free(table->runs);
  g_free(table->observations);
  g_free(table->anchors);
  g_free(table->with_one_sided);
}

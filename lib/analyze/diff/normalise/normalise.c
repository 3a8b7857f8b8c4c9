#include "analyze/diff/normalise/normalise.h"

#include "analyze/diff/normalise/find_loops.h"
#include "analyze/diff/normalise/fold.h"

#include <math.h>
#include <string.h>

xg_error *xg_normalise_find_loops(const xg_diff_input *input, const xg_diff_options *options,
                                  xg_matched *matched, xg_loops **out) {
  xg_error *error = xg_fold_left_out(matched);
  return error ? error : xg_find_loops(matched, input->throttled, options->per, out);
}

/* Google Benchmark tries 1, 10, 100... iterations before the round that it reports, unless their
 * number is fixed. Gives each whole number of calls that an iteration may then have made. */
static void add_possible_calls(GArray *possible, double calls, double last_round) {
  for (uint64_t earlier = 0; (double)earlier < MIN(last_round, 1e18); earlier = 10 * earlier + 1) {
    const double iterations = (double)earlier + last_round;
    if (calls && fmod(calls, iterations) == 0)
      g_array_append_vals(possible, &(double){calls / iterations}, 1);
  }
}

/* The number that most of a side's runs agree on, since a round that was too short is repeated. 0
 * if no two do. */
static double calls_per_iteration(const xg_diff_input *input, const xg_normalised *normalised,
                                  guint loop, xg_side side) {
  GArray *possible = g_array_new(FALSE, FALSE, sizeof(double));
  for (size_t run = 0; run < normalised->matched.count; run++)
    if (xg_side_of_run(&normalised->matched, run) == side)
      add_possible_calls(possible, normalised->costs[run][loop].units, input->iterations[run]);
  const double *calls = (const double *)possible->data;
  double best = 0;
  for (guint i = 0, most = 1; i < possible->len; i++) {
    guint votes = 0;
    for (guint j = 0; j < possible->len; j++)
      votes += calls[j] == calls[i];
    best = votes > most ? calls[i] : best;
    most = MAX(most, votes);
  }
  g_array_unref(possible);
  return best;
}

/* An iteration of the head may call the unit more often, which the traces alone cannot show. */
static void count_by_iterations(const xg_diff_input *input, xg_normalised *normalised) {
  for (guint i = 0; i < normalised->loops->items->len; i++) {
    if (xg_loop_at(normalised->loops, i)->counters[XG_HEAD].calls != 1)
      continue;
    const double calls[] = {calls_per_iteration(input, normalised, i, XG_BASE),
                            calls_per_iteration(input, normalised, i, XG_HEAD)};
    for (size_t run = 0; run < normalised->matched.count && calls[XG_BASE] && calls[XG_HEAD]; run++)
      normalised->costs[run][i].units /= calls[xg_side_of_run(&normalised->matched, run)];
  }
}

/* The geometric mean of the base's runs. */
static double usual_units(const xg_normalised *normalised, guint loop) {
  const size_t count = normalised->matched.counts[XG_BASE];
  double logs = 0;
  for (size_t run = 0; run < count; run++)
    logs += log(MAX(normalised->costs[run][loop].units, 1));
  return rint(exp(logs / (double)count));
}

/* Where turns have shown which loops changed, the others would only add noise to where. */
static double *choose_amounts(const xg_diff_input *input, double threshold,
                              const xg_normalised *normalised, double *outside) {
  const xg_loops *loops = normalised->loops;
  const xg_direction direction = xg_timed_direction(input, threshold);
  double *amounts = g_new0(double, loops->items->len + 1);
  bool *changed = g_new0(bool, loops->items->len + 1), any = false;
  for (guint i = 0, listed = 0; i < loops->items->len; i++)
    if (xg_loop_at(loops, i)->listed && input->benchmark_count && !input->named_benchmarks)
      any |= changed[i] =
          xg_timing_direction(&input->benchmarks[listed++].timing, threshold) == direction &&
          direction;
  for (guint i = 0; i < loops->items->len; i++)
    amounts[i] = changed[i] || !any ? usual_units(normalised, i) : 0;
  *outside = loops->of_harness || any ? 0 : 1;
  g_free(changed);
  return amounts;
}

static void scale_runs(const xg_diff_input *input, double threshold, xg_normalised *normalised) {
  const xg_matched *matched = &normalised->matched;
  const xg_loops *loops = normalised->loops;
  for (size_t run = 0; run < matched->count; run++)
    normalised->costs[run] =
        xg_loops_measure(loops, matched->runs[run], xg_side_of_run(matched, run), &(double){0});
  if (input->named_benchmarks)
    count_by_iterations(input, normalised);
  double outside, *amounts = choose_amounts(input, threshold, normalised, &outside);
  double *factors = g_new(double, loops->items->len + 1);
  for (size_t run = 0; run < matched->count; run++) {
    xg_profile *profile = matched->runs[run];
    for (guint i = 0; i < loops->items->len; i++) {
      const double units = normalised->costs[run][i].units;
      factors[i] = units ? amounts[i] / units : 1;
    }
    xg_scale_run(profile, xg_side_of_run(matched, run), loops, factors, outside, normalised->marks);
  }
  g_free(factors);
  g_free(amounts);
}

xg_error *xg_diff_normalise(const xg_diff_input *input, const xg_diff_options *options,
                            xg_normalised *normalised) {
  xg_matched *matched = &normalised->matched;
  normalised->costs = g_new0(xg_loop_cost *, matched->count);
  normalised->charges = g_new(GArray *, matched->count);
  for (size_t run = 0; run < matched->count; run++)
    normalised->charges[run] = g_array_new(FALSE, FALSE, sizeof(xg_charge));
  xg_error *error = input->loops
                        ? xg_fold_left_out(matched)
                        : xg_normalise_find_loops(input, options, matched, &normalised->own_loops);
  if (error)
    return error;
  const xg_loops *loops = normalised->loops = input->loops ? input->loops : normalised->own_loops;
  if (loops->of_harness && !loops->items->len && !input->named_benchmarks)
    return xg_fail_without_unit(loops);
  normalised->marks = g_new0(uint8_t, matched->row_count);
  /* Unless a named benchmark changed, the traces are only of a first, short run of each. */
  if (input->named_benchmarks ? loops->of_harness && xg_timed_direction(input, options->threshold)
                              : loops->items->len > 0)
    scale_runs(input, options->threshold, normalised);
  else
    memset(normalised->marks, XG_ROW_COUNTS, matched->row_count);
  /* Whoever names a statistic wants to see it for every function. */
  return options->stat.kind == XG_STAT_NONE
             ? xg_fold_libraries(matched, normalised->charges, normalised->marks)
             : NULL;
}

void xg_normalised_clear(xg_normalised *normalised) {
  for (size_t run = 0; normalised->charges && run < normalised->matched.count; run++) {
    g_array_unref(normalised->charges[run]);
    g_free(normalised->costs[run]);
  }
  g_free(normalised->charges);
  g_free(normalised->costs);
  g_free(normalised->marks);
  xg_loops_free(normalised->own_loops);
  xg_matched_clear(&normalised->matched);
}

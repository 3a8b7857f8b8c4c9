#include "analyze/diff/diff.h"

#include "analyze/diff/attribute/attribute.h"
#include "analyze/diff/match.h"
#include "analyze/diff/measure/measure.h"
#include "analyze/diff/normalise/normalise.h"
#include "analyze/diff/word.h"

static xg_diff *create_empty(const xg_diff_input *input, const xg_diff_options *options) {
  const size_t count = input->counts[XG_BASE] + input->counts[XG_HEAD];
  xg_diff *diff = g_new(xg_diff, 1);
  *diff = (xg_diff){.run_counts = {input->counts[XG_BASE], input->counts[XG_HEAD]},
                    .options = *options,
                    .knows_noise = count > XG_SIDES,
                    .by_turns = (input->timing.pairs || input->benchmark_count) &&
                                options->stat.kind == XG_STAT_NONE,
                    .timing = input->timing,
                    .named_benchmarks = input->named_benchmarks};
  diff->options.per = NULL;
  for (size_t i = 0; i < count; i++) {
    diff->unevenly_filtered |= input->runs[i]->filtered != input->runs[0]->filtered;
    diff->approximate |= xg_stat_is_approximate(input->runs[i], options->stat);
  }
  return diff;
}

static void judge(const xg_diff_input *input, const xg_normalised *normalised, xg_diff *diff) {
  xg_runs table;
  xg_diff_measure(input, normalised, diff, &table);
  xg_diff_attribute(&table, normalised, xg_timed_direction(input, diff->options.threshold));
  xg_runs_clear(&table);
  diff->outcome = xg_diff_conclude(diff);
}

xg_error *xg_diff_create(const xg_diff_input *input, const xg_diff_options *options,
                         xg_diff **out) {
  xg_normalised normalised = {0};
  xg_diff *diff = create_empty(input, options);
  xg_error *error = xg_diff_match(input, &normalised.matched);
  if (!error)
    error = xg_diff_normalise(input, options, &normalised);
  if (!error)
    error = xg_matched_fill(&normalised.matched, diff);
  if (!error)
    judge(input, &normalised, diff);
  /* What could not be compared must not pass, but it hides no regression that was found. */
  if (!error && normalised.loops->uncounted && !diff->named_benchmarks && diff->outcome != XG_FAILS)
    error = xg_fail_without_unit(normalised.loops);
  xg_normalised_clear(&normalised);
  if (error)
    xg_diff_free(diff);
  else
    *out = diff;
  return error;
}

xg_error *xg_diff_find_loops(const xg_diff_input *input, const xg_diff_options *options,
                             xg_loops **out) {
  xg_matched matched = {0};
  xg_error *error = xg_diff_match(input, &matched);
  if (!error)
    error = xg_normalise_find_loops(input, options, &matched, out);
  xg_matched_clear(&matched);
  return error;
}

void xg_diff_free(xg_diff *diff) {
  if (!diff)
    return;
  g_free(diff->regressions.rows);
  g_free(diff->improvements.rows);
  g_free(diff->added.rows);
  g_free(diff->removed.rows);
  g_free(diff->others.rows);
  g_free(diff->rows);
  g_free(diff->benchmarks);
  xg_profile_free(diff->both);
  xg_profile_free(diff->sides[XG_BASE]);
  xg_profile_free(diff->sides[XG_HEAD]);
  g_free(diff);
}

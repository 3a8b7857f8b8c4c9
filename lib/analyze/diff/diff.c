#include "analyze/diff/runs.h"

#include "analyze/diff/level.h"
#include "profile/merge.h"
#include "support/containers/array.h"

#include <math.h>
#include <string.h>

static xg_error *merge_side(const xg_profile *const *runs, size_t count, xg_matching matching,
                            size_t first, const xg_common_ground *ground, xg_profile **out) {
  matching.numbers += first;
  xg_error *error = xg_profile_merge_matched(runs + first, count, &matching, ground, out);
  if (error)
    return error;
  char *title = strcmp(runs[first]->title, runs[first + count - 1]->title) == 0
                    ? g_strdup(runs[first]->title)
                    : g_strdup_printf("%s and %zu more", runs[first]->title, count - 1);
  (*out)->title = xg_profile_text(*out, title);
  g_free(title);
  return NULL;
}

static xg_error *merge_sides(xg_diff *diff, const xg_profile *const *runs,
                             const xg_matching *matching, const xg_common_ground *ground) {
  size_t base = diff->run_counts[XG_BASE], head = diff->run_counts[XG_HEAD];
  xg_error *error = merge_side(runs, base, *matching, 0, ground, &diff->sides[XG_BASE]);
  if (!error)
    error = merge_side(runs, head, *matching, base, ground, &diff->sides[XG_HEAD]);
  return error ? error : merge_side(runs, base + head, *matching, 0, ground, &diff->both);
}

static void create_rows(xg_diff *diff) {
  diff->rows = g_new0(xg_diff_row, diff->both->function_count);
  for (xg_side side = 0; side < XG_SIDES; side++) {
    const xg_profile *profile = diff->sides[side];
    for (size_t i = 1; i < profile->function_count; i++)
      diff->rows[profile->functions[i].id].sides[side] = &profile->functions[i];
  }
}

/* Each thread that waits for a slow one counts the delay again, and must not outrank its cause. */
static double weight_of(const xg_diff *diff, uint32_t row) {
  const xg_function *function = &diff->both->functions[row];
  const bool waits = xg_blocked_self(diff->both, function) > function->calls.self / 2;
  const double threads = (double)diff->both->threads / (double)diff->both->runs;
  return fabs(xg_diff_cause(&diff->rows[row])->effect) / (waits ? MAX(threads, 1) : 1);
}

static int compare_effects(const void *left, const void *right, void *context) {
  const xg_diff *diff = context;
  const xg_diff_row *rows = diff->rows;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  const xg_change *first = xg_diff_cause(&rows[a]), *second = xg_diff_cause(&rows[b]);
  int order = XG_COMPARE(weight_of(diff, b), weight_of(diff, a));
  if (!order) /* as where calls are all that was measured */
    order = XG_COMPARE(fabs(second->values[XG_HEAD] - second->values[XG_BASE]),
                       fabs(first->values[XG_HEAD] - first->values[XG_BASE]));
  return order ? order : XG_COMPARE(a, b);
}

static void append(xg_diff_list *list, uint32_t row) {
  list->rows[list->count++] = row;
}

static void fill_lists(xg_diff *diff) {
  xg_diff_list *lists[] = {&diff->regressions, &diff->improvements, &diff->added, &diff->removed,
                           &diff->others};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    lists[i]->rows = g_new(uint32_t, diff->both->function_count);
  for (uint32_t index = 0; index < diff->both->function_count; index++) {
    const xg_diff_row *row = &diff->rows[index];
    if (row->direction)
      append(row->direction == XG_SLOWER ? &diff->regressions : &diff->improvements, index);
    if (index != XG_ROOT && !xg_row_is_shared(row))
      append(row->sides[XG_HEAD] ? &diff->added : &diff->removed, index);
    else if (index != XG_ROOT && !row->direction)
      append(&diff->others, index);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    g_qsort_with_data(lists[i]->rows, (gint)lists[i]->count, sizeof(uint32_t), compare_effects,
                      diff);
}

/* An input with neither self times nor counts is compared by what it has. */
static void default_to_available(xg_diff *diff) {
  unsigned stats = diff->both->stats;
  if (diff->options.stat.kind == XG_STAT_NONE && !(stats & XG_HAS(XG_STAT_SELF)) &&
      (stats & (XG_HAS(XG_STAT_TOTAL) | XG_HAS(XG_STAT_SUM))))
    diff->options.stat = stats & XG_HAS(XG_STAT_TOTAL) ? XG_STAT(TOTAL) : XG_STAT(SUM);
}

static void compare(xg_diff *diff, const xg_profile *const *runs, const xg_matching *matching) {
  create_rows(diff);
  default_to_available(diff);
  xg_runs table;
  xg_runs_init(&table, diff, runs, matching);
  xg_diff_measure_whole(&table);
  xg_change *with_lent = xg_diff_measure(&table);
  xg_diff_blame(&table, with_lent);
  g_free(with_lent);
  xg_runs_clear(&table);
  fill_lists(diff);
}

static bool has_names(const xg_profile *profile) {
  for (size_t i = 1; i < profile->function_count; i++)
    if (!profile->functions[i].unnamed)
      return true;
  return false;
}

/* A recording that failed, or a forgotten map, must not pass a check. */
static xg_error *check_comparable(const xg_profile *const *runs, size_t count) {
  bool named = has_names(runs[0]);
  for (size_t i = 0; i < count; i++) {
    if (runs[i]->function_count == 1)
      return xg_fail("%s has no calls, so there is nothing to compare", runs[i]->title);
    if (has_names(runs[i]) != named)
      return xg_fail("%s has function names and %s has none, so nothing can match; give each "
                     "side's binary or map with --m1 and --m2",
                     runs[named ? 0 : i]->title, runs[named ? i : 0]->title);
  }
  return NULL;
}

static xg_error *create(const xg_levelled *levelled, const size_t run_counts[XG_SIDES],
                        const xg_diff_options *options, xg_diff **out) {
  const xg_profile *const *runs = levelled->runs;
  const size_t count = levelled->count;
  xg_common_ground ground;
  xg_error *error = check_comparable(runs, count);
  if (!error)
    error = xg_find_common_ground(runs, count, &ground);
  if (error)
    return error;
  xg_diff *diff = g_new(xg_diff, 1);
  *diff = (xg_diff){.run_counts = {run_counts[XG_BASE], run_counts[XG_HEAD]},
                    .options = *options,
                    .knows_noise = count > XG_SIDES,
                    .timing = options->timing ? *options->timing : (xg_timing){0}};
  diff->options.timing = NULL;
  for (size_t i = 0; i < count; i++) {
    diff->unevenly_filtered |= runs[i]->filtered != runs[0]->filtered;
    diff->approximate |= xg_stat_is_approximate(runs[i], options->stat);
  }
  xg_matching matching = xg_match_functions(runs, count, XG_MATCH_ACROSS_BUILDS);
  error = merge_sides(diff, runs, &matching, &ground);
  if (error) {
    xg_diff_free(diff);
  } else {
    compare(diff, runs, &matching);
    xg_list_beneath(levelled, &matching, diff);
    *out = diff;
  }
  xg_matching_clear(&matching);
  return error;
}

/* Whoever names a statistic wants to see it for every function. */
xg_error *xg_diff_create(const xg_profile *const *runs, const size_t run_counts[XG_SIDES],
                         const xg_diff_options *options, xg_diff **out) {
  xg_levelled levelled;
  xg_error *error = xg_level_runs(runs, run_counts[XG_BASE] + run_counts[XG_HEAD],
                                  options->stat.kind == XG_STAT_NONE, &levelled);
  if (!error)
    error = create(&levelled, run_counts, options, out);
  xg_levelled_clear(&levelled);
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
  xg_profile_free(diff->both);
  xg_profile_free(diff->sides[XG_BASE]);
  xg_profile_free(diff->sides[XG_HEAD]);
  g_free(diff);
}

bool xg_diff_regressed(const xg_diff *diff) {
  return diff->regressions.count &&
         (diff->knows_noise || diff->options.threshold_given || diff->timing.pairs);
}

const char *xg_diff_outcome(const xg_diff *diff) {
  const xg_timing *timing = &diff->timing;
  if (xg_diff_regressed(diff))
    return "fail";
  if (timing->pairs && diff->options.stat.kind == XG_STAT_NONE)
    return timing->verdict == XG_UNCLEAR ||
                   (timing->verdict == XG_CLEARLY_SLOWER && timing->high >= diff->options.threshold)
               ? "unclear"
               : "pass";
  return diff->knows_noise || diff->options.threshold_given ? "pass" : "unknown";
}

const xg_function *xg_diff_latest(const xg_diff *diff, uint32_t row, const xg_profile **side) {
  const xg_side latest = diff->rows[row].sides[XG_HEAD] ? XG_HEAD : XG_BASE;
  *side = diff->sides[latest];
  return diff->rows[row].sides[latest];
}

const xg_calls *xg_diff_edge(const xg_diff *diff, xg_side side, uint32_t caller, uint32_t callee) {
  const xg_function *functions = diff->sides[side]->functions;
  const xg_function *from = caller == XG_ROOT ? functions : diff->rows[caller].sides[side];
  const xg_function *to = diff->rows[callee].sides[side];
  const xg_edge *edge = from && to
                            ? xg_profile_find_edge(diff->sides[side], (uint32_t)(from - functions),
                                                   (uint32_t)(to - functions))
                            : NULL;
  return edge ? &edge->calls : NULL;
}

bool xg_diff_value(const xg_diff *diff, xg_side side, const xg_calls *calls, xg_stat stat,
                   double *value) {
  if (!calls || !xg_calls_value(diff->sides[side], calls, stat, value))
    return false;
  if (xg_stat_adds_up(stat))
    *value /= (double)diff->sides[side]->runs;
  return true;
}

bool xg_diff_has_value(const xg_diff *diff, uint32_t row, xg_measure measure, xg_side side) {
  const xg_change *change = &diff->rows[row].changes[measure];
  if (row == XG_ROOT && measure == XG_MEASURE_TYPICAL)
    return false; /* only its ratio is known */
  return change->measured || change->values[side] > 0;
}

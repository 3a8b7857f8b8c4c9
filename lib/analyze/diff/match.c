#include "analyze/diff/match.h"

#include "profile/merge.h"

#include <string.h>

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

/* A comparison goes by self times, and a span's own part is its time in the queue. */
static void count_queue(xg_calls *calls) {
  calls->self += calls->queued;
  calls->total += calls->queued;
  calls->queued = 0;
}

static void count_queues(xg_profile *run) {
  for (size_t i = 1; i < run->function_count; i++) {
    run->whole += run->functions[i].calls.queued;
    run->functions[i].lumped |= run->functions[i].calls.queued > 0;
    count_queue(&run->functions[i].calls);
  }
  for (size_t i = 0; i < run->edge_count; i++)
    count_queue(&run->edges[i].calls);
}

static xg_error *copy_run(const xg_profile *run, xg_matching matching, size_t index,
                          xg_profile **out) {
  xg_profile without_stacks = *run;
  without_stacks.stacks = NULL;
  matching.numbers += index;
  xg_error *error =
      xg_profile_merge_matched((const xg_profile *[]){&without_stacks}, 1, &matching,
                               &(xg_common_ground){run->ticks_per_second, run->stats}, out);
  if (error)
    return error;
  (*out)->title = xg_profile_text(*out, run->title);
  count_queues(*out);
  return NULL;
}

xg_error *xg_diff_match(const xg_diff_input *input, xg_matched *matched) {
  const size_t count = input->counts[XG_BASE] + input->counts[XG_HEAD];
  xg_error *error = check_comparable(input->runs, count);
  if (!error)
    error = xg_find_common_ground(input->runs, count, &(xg_common_ground){0});
  if (error)
    return error;
  xg_matching matching = xg_match_two_builds(input->runs, input->counts[XG_BASE], count);
  *matched = (xg_matched){g_new0(xg_profile *, count),
                          {input->counts[XG_BASE], input->counts[XG_HEAD]},
                          count,
                          matching.count};
  for (size_t i = 0; i < count && !error; i++)
    error = copy_run(input->runs[i], matching, i, &matched->runs[i]);
  xg_matching_clear(&matching);
  return error;
}

void xg_matched_clear(xg_matched *matched) {
  for (size_t i = 0; i < matched->count; i++)
    xg_profile_free(matched->runs[i]);
  g_free(matched->runs);
}

static xg_error *merge_runs(const xg_matched *matched, size_t first, size_t count,
                            xg_profile **out) {
  const xg_profile *const *all = (const xg_profile *const *)matched->runs, *const *runs =
                                                                               all + first;
  xg_matching matching = {g_new0(uint32_t *, count + 1), matched->row_count};
  for (size_t i = 0; i < count; i++) {
    matching.numbers[i] = g_new(uint32_t, runs[i]->function_count);
    for (size_t j = 0; j < runs[i]->function_count; j++)
      matching.numbers[i][j] = runs[i]->functions[j].id;
  }
  xg_common_ground ground;
  xg_error *error = xg_find_common_ground(all, matched->count, &ground);
  if (!error)
    error = xg_profile_merge_matched(runs, count, &matching, &ground, out);
  xg_matching_clear(&matching);
  if (error)
    return error;
  char *title = strcmp(runs[0]->title, runs[count - 1]->title) == 0
                    ? g_strdup(runs[0]->title)
                    : g_strdup_printf("%s and %zu more", runs[0]->title, count - 1);
  (*out)->title = xg_profile_text(*out, title);
  g_free(title);
  return NULL;
}

/* The head may have another number or suffix in a name, and its name is the one to look for. */
xg_error *xg_matched_merge(const xg_matched *matched, xg_profile **out) {
  xg_error *error = merge_runs(matched, 0, matched->count, out);
  for (size_t run = matched->counts[XG_BASE]; !error && run < matched->count; run++) {
    for (size_t i = 1; i < matched->runs[run]->function_count; i++) {
      const xg_function *latest = &matched->runs[run]->functions[i];
      xg_function *function = &(*out)->functions[latest->id];
      if (strcmp(function->name, latest->name) == 0)
        continue;
      function->name = xg_profile_text(*out, latest->name);
      function->symbol = xg_profile_text(*out, latest->symbol);
    }
  }
  return error;
}

static void create_rows(xg_diff *diff) {
  diff->rows = g_new0(xg_diff_row, diff->both->function_count);
  for (xg_side side = 0; side < XG_SIDES; side++) {
    const xg_profile *profile = diff->sides[side];
    for (size_t i = 1; i < profile->function_count; i++)
      diff->rows[profile->functions[i].id].sides[side] = &profile->functions[i];
  }
}

/* An input with neither self times nor counts is compared by what it has. */
static void default_to_available(xg_diff *diff) {
  unsigned stats = diff->both->stats;
  if (diff->options.stat.kind == XG_STAT_NONE && !(stats & XG_HAS(XG_STAT_SELF)) &&
      (stats & (XG_HAS(XG_STAT_TOTAL) | XG_HAS(XG_STAT_SUM))))
    diff->options.stat = stats & XG_HAS(XG_STAT_TOTAL) ? XG_STAT(TOTAL) : XG_STAT(SUM);
}

xg_error *xg_matched_fill(const xg_matched *matched, xg_diff *diff) {
  const size_t *counts = matched->counts;
  xg_error *error = merge_runs(matched, 0, counts[XG_BASE], &diff->sides[XG_BASE]);
  if (!error)
    error = merge_runs(matched, counts[XG_BASE], counts[XG_HEAD], &diff->sides[XG_HEAD]);
  if (!error)
    error = xg_matched_merge(matched, &diff->both);
  if (error)
    return error;
  create_rows(diff);
  default_to_available(diff);
  return NULL;
}

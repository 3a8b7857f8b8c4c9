/* Which functions' tails to explain. */
#include "analyze/tail/tail.h"

#include "analyze/lookup.h"
#include "analyze/tail/timeline.h"
#include "support/containers/array.h"

#include <stdlib.h>

/* Fewer calls hardly make a distribution: start-up code that ran thrice would lead every list. */
enum { ENOUGH_CALLS = 20 };

static int costliest_first(const void *left, const void *right) {
  const xg_tail_rank *a = left, *b = right;
  return a->cost != b->cost ? XG_COMPARE(b->cost, a->cost) : XG_COMPARE(a->function, b->function);
}

static xg_error *rank_with(uint64_t fewest_calls, const xg_edges *edges, const char *rows_of,
                           xg_tail *tail) {
  xg_error *error = NULL;
  for (uint32_t i = 1; i < tail->profile->function_count && !error; i++) {
    const xg_calls *calls = &tail->profile->functions[i].calls;
    if (xg_timed_count(calls) < fewest_calls || xg_is_idle(calls) ||
        (rows_of ? !xg_is_row_of(&tail->profile->functions[i], rows_of)
                 : tail->profile->functions[i].library))
      continue;
    xg_tail_bounds bounds = xg_tail_bounds_of(tail->profile, i, tail->cut);
    xg_duration_range ranges[] = {{.from = bounds.typical_from, .to = bounds.typical_to},
                                  {.from = bounds.slow_from, .to = UINT64_MAX}};
    error = xg_edges_count_ranges(edges, i, ranges, G_N_ELEMENTS(ranges));
    xg_call_group typical = {ranges[0].count, ranges[0].sum},
                  slow = {ranges[1].count, ranges[1].sum};
    double cost =
        ranges[1].outermost_sum - (double)ranges[1].outermost_count * xg_group_mean(typical);
    if (slow.count)
      tail->ranking[tail->rank_count++] = (xg_tail_rank){i, typical, slow, cost};
  }
  return error;
}

xg_error *xg_tail_rank_functions(xg_tail *tail, const xg_edges *edges, const char *rows_of) {
  tail->ranking = g_new(xg_tail_rank, tail->profile->function_count);
  xg_error *error = rank_with(rows_of ? 1 : ENOUGH_CALLS, edges, rows_of, tail);
  if (!error && !tail->rank_count)
    error = rank_with(1, edges, rows_of, tail);
  qsort(tail->ranking, tail->rank_count, sizeof *tail->ranking, costliest_first);
  return error;
}

xg_error *xg_tail_choose(xg_tail *tail, uint32_t function) {
  const xg_profile *profile = tail->profile;
  if (profile->functions[function].calls.untimed)
    return xg_fail("%s: the calls of %s were not timed, so none has a duration; record with "
                   "--every-call, or name it in --only",
                   profile->title, profile->functions[function].name);
  if (!profile->functions[function].calls.count)
    return xg_fail("%s: no call of %s ended, so none has a duration", profile->title,
                   profile->functions[function].name);
  tail->explanations = g_renew(xg_explanation, tail->explanations, tail->explanation_count + 1);
  tail->explanations[tail->explanation_count++] = (xg_explanation){
      .function = function, .bounds = xg_tail_bounds_of(profile, function, tail->cut)};
  return NULL;
}

static void free_timelines(xg_explanation *explanation) {
  xg_timeline_free(explanation->typical_call.timeline);
  for (size_t i = 0; i < explanation->slowest_count; i++)
    xg_timeline_free(explanation->slowest[i].timeline);
}

void xg_tail_clear(xg_tail *tail) {
  for (size_t i = 0; i < tail->explanation_count; i++)
    free_timelines(&tail->explanations[i]);
  for (size_t i = 0; i < tail->explanation_count; i++) {
    g_free(tail->explanations[i].causes);
    g_free(tail->explanations[i].in_libraries);
    g_free(tail->explanations[i].waits.rows);
    g_free(tail->explanations[i].edges);
    g_free(tail->explanations[i].worst.branches);
    g_free(tail->explanations[i].meanwhile.branches);
    g_clear_pointer(&tail->explanations[i].queues, g_array_unref);
  }
  g_free(tail->explanations);
  g_free(tail->ranking);
  *tail = (xg_tail){0};
}

/* Finds the functions whose tails cost most. */
#include "analyze/tail/tail.h"

#include "support/containers/array.h"

#include <stdlib.h>

/* Fewer calls hardly make a distribution: start-up code that ran thrice would lead every list. */
enum { ENOUGH_CALLS = 20 };

typedef struct {
  xg_tail_bounds bounds;
  xg_call_group typical, slow;
  xg_call_group outermost; /* the slow calls that are not inside another call of the function */
} candidate;

static void count_call(xg_call_group *group, uint64_t duration) {
  group->count++;
  group->sum += (double)duration;
}

static xg_error *leave(void *context, const xg_call *call) {
  candidate *own = &((candidate *)context)[call->function];
  if (call->open)
    return NULL;
  if (xg_is_typical(&own->bounds, call->duration)) {
    count_call(&own->typical, call->duration);
  } else if (xg_is_slow(&own->bounds, call->duration)) {
    count_call(&own->slow, call->duration);
    if (!call->recursive)
      count_call(&own->outermost, call->duration);
  }
  return NULL;
}

static int costliest_first(const void *left, const void *right) {
  const xg_tail_rank *a = left, *b = right;
  return a->cost != b->cost ? XG_COMPARE(b->cost, a->cost) : XG_COMPARE(a->function, b->function);
}

static void list_candidates(const candidate *candidates, uint64_t fewest_calls, xg_tail *tail) {
  for (uint32_t i = 1; i < tail->profile->function_count; i++) {
    const candidate *own = &candidates[i];
    double cost = own->outermost.sum - (double)own->outermost.count * xg_group_mean(own->typical);
    if (own->slow.count && tail->profile->functions[i].calls.count >= fewest_calls)
      tail->ranking[tail->rank_count++] = (xg_tail_rank){i, own->typical, own->slow, cost};
  }
}

static xg_error *rank_functions(xg_dataset *dataset, xg_tail *tail) {
  const xg_profile *profile = tail->profile;
  candidate *candidates = g_new0(candidate, profile->function_count);
  for (uint32_t i = 1; i < profile->function_count; i++)
    if (profile->functions[i].calls.count)
      candidates[i].bounds = xg_tail_bounds_of(profile, i, tail->cut);
  xg_error *error =
      xg_dataset_observe(dataset, profile, &(xg_observer){.leave = leave, .context = candidates});
  if (!error) {
    tail->ranking = g_new(xg_tail_rank, profile->function_count);
    list_candidates(candidates, ENOUGH_CALLS, tail);
    if (!tail->rank_count)
      list_candidates(candidates, 1, tail);
    qsort(tail->ranking, tail->rank_count, sizeof *tail->ranking, costliest_first);
  }
  g_free(candidates);
  return error;
}

xg_error *xg_tail_explain_worst(xg_dataset *dataset, size_t count, xg_tail *tail) {
  xg_error *error = xg_tail_cut_check(tail->cut, tail->profile);
  if (!error)
    error = rank_functions(dataset, tail);
  if (error || !tail->rank_count)
    return error;
  count = MIN(count, tail->rank_count);
  uint32_t *functions = g_new(uint32_t, count);
  for (size_t i = 0; i < count; i++)
    functions[i] = tail->ranking[i].function;
  error = xg_tail_explain(dataset, functions, count, tail);
  g_free(functions);
  return error;
}

#include "replay/summarize.h"

#include "profile/select.h"
#include "support/array.h"
#include "support/limits.h"
#include "support/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORTH_THREADS = 100000, SLICES_PER_JOB = 512 };

/* What one collector has of one edge. The ends are indexes into the profile's functions. */
typedef struct {
  uint32_t ends[2];
  const xg_tally *tally;
} share;
enum { CALLER, CALLEE };

typedef struct {
  xg_collector *const *collectors;
  unsigned collector_count;
  const xg_registry *registry;
  xg_profile *profile;
  uint32_t *index_in_profile; /* by index in the registry */

  /* The same series twice. Those of edge or function i begin at its starts[i]. */
  const xg_series **by_edge, **by_callee;
  size_t *edge_starts, *callee_starts;
  const xg_edge **only_edge; /* for each function that has just one caller */

  atomic_size_t next_task;
  xg_error *_Atomic error;
} summary;

static int compare_ids(const void *a, const void *b) {
  return XG_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Only functions with a tally, since a filter may have dropped the others. */
static xg_error *add_functions(summary *sum) {
  const xg_registry *registry = sum->registry;
  uint32_t *ids = g_new0(uint32_t, registry->count + 1);
  for (unsigned i = 0; i < sum->collector_count; i++) {
    for (size_t j = 1; j < sum->collectors[i]->tally_count; j++) {
      uint64_t edge = sum->collectors[i]->tallies[j].edge;
      ids[edge >> 32] = registry->ids[edge >> 32];
      ids[(uint32_t)edge] = registry->ids[(uint32_t)edge];
    }
  }
  qsort(ids, registry->count, sizeof *ids, compare_ids);
  sum->index_in_profile = g_new0(uint32_t, registry->count + 1);
  xg_error *error = NULL;
  for (size_t i = 0; i < registry->count && !error; i++)
    if (ids[i])
      error = xg_profile_add_function(sum->profile, ids[i], NULL,
                                      &sum->index_in_profile[xg_registry_find(registry, ids[i])]);
  g_free(ids);
  for (size_t i = 0; i < sum->profile->stack_count; i++)
    sum->profile->stacks[i].function = sum->index_in_profile[sum->profile->stacks[i].function];
  return error;
}

static void list_shares(const summary *sum, share *shares) {
  for (unsigned i = 0; i < sum->collector_count; i++) {
    for (size_t j = 1; j < sum->collectors[i]->tally_count; j++) {
      const xg_tally *tally = &sum->collectors[i]->tallies[j];
      *shares++ = (share){
          {sum->index_in_profile[tally->edge >> 32], sum->index_in_profile[(uint32_t)tally->edge]},
          tally};
    }
  }
}

/* A stable counting sort by one end. Returns where each function's shares begin. */
static size_t *sort_shares(const share *from, share *to, size_t count, int end, size_t functions) {
  size_t *starts = g_new0(size_t, functions + 2);
  for (size_t i = 0; i < count; i++)
    starts[from[i].ends[end] + 2]++;
  for (size_t i = 2; i < functions + 2; i++)
    starts[i] += starts[i - 1];
  for (size_t i = 0; i < count; i++)
    to[starts[from[i].ends[end] + 1]++] = from[i];
  return starts;
}

static xg_error *add_edges(summary *sum, const share *shares, size_t count) {
  xg_profile *profile = sum->profile;
  xg_edge *edge = NULL;
  for (size_t i = 0; i < count; i++) {
    uint32_t caller = shares[i].ends[CALLER], callee = shares[i].ends[CALLEE];
    if (!edge || edge->caller != caller || edge->callee != callee) {
      sum->edge_starts[profile->edge_count] = i;
      xg_error *error = xg_profile_add_edge(profile, caller, callee, &edge);
      if (error)
        return error;
    }
    sum->by_edge[i] = &shares[i].tally->durations;
  }
  sum->edge_starts[profile->edge_count] = count;
  for (size_t i = 0; i < profile->edge_count; i++) {
    uint32_t callee = profile->edges[i].callee;
    if (sum->callee_starts[callee + 1] - sum->callee_starts[callee] ==
        sum->edge_starts[i + 1] - sum->edge_starts[i])
      sum->only_edge[callee] = &profile->edges[i];
  }
  return NULL;
}

static xg_error *group_series(summary *sum) {
  size_t count = 0, functions = sum->profile->function_count;
  for (unsigned i = 0; i < sum->collector_count; i++)
    count += MAX(sum->collectors[i]->tally_count, 1) - 1;
  share *shares = g_try_new0(share, 2 * count + 1);
  sum->by_edge = g_try_new(const xg_series *, count + 1);
  sum->by_callee = g_try_new(const xg_series *, count + 1);
  sum->edge_starts = g_try_new(size_t, count + 1);
  sum->only_edge = g_try_new0(const xg_edge *, functions);
  if (!shares || !sum->by_edge || !sum->by_callee || !sum->edge_starts || !sum->only_edge) {
    g_free(shares);
    return xg_fail_memory();
  }
  share *sorted = shares + count;
  list_shares(sum, shares);
  sum->callee_starts = sort_shares(shares, sorted, count, CALLEE, functions);
  for (size_t i = 0; i < count; i++)
    sum->by_callee[i] = &sorted[i].tally->durations;
  g_free(sort_shares(sorted, shares, count, CALLER, functions));
  xg_error *error = add_edges(sum, shares, count);
  g_free(shares);
  return error;
}

static xg_error *summarize_durations(const summary *sum, xg_selector *selector,
                                     const xg_series *const *series, const size_t *starts,
                                     xg_calls *calls) {
  const xg_selection selection = {sum->profile->percentiles, sum->profile->percentile_count,
                                  sum->profile->has_self_med};
  for (size_t i = starts[0]; i < starts[1]; i++) {
    const xg_tally *tally =
        (const xg_tally *)((const char *)series[i] - offsetof(xg_tally, durations));
    calls->self += tally->self;
    calls->total += tally->total;
  }
  return xg_select(selector, series + starts[0], starts[1] - starts[0], &selection, calls);
}

static xg_error *summarize_self_times(const summary *sum, xg_selector *selector,
                                      xg_function *function) {
  size_t index = xg_registry_find(sum->registry, function->id), count = 0;
  const xg_series *series[XG_MAX_JOBS];
  for (unsigned i = 0; i < sum->collector_count; i++)
    if (index < sum->collectors[i]->self_time_capacity)
      series[count++] = &sum->collectors[i]->self_times[index];
  xg_calls self = {0};
  xg_error *error =
      xg_select(selector, series, count, &(xg_selection){&(xg_percentile){XG_P50}, 1, true}, &self);
  function->self_med = self.percentiles[0];
  function->self_histogram = self.histogram;
  return error;
}

/* The functions come first, because they are the longest tasks. */
static xg_error *run_task(const summary *sum, xg_selector *selector, size_t task) {
  xg_profile *profile = sum->profile;
  if (task >= profile->function_count) {
    size_t edge = task - profile->function_count;
    return summarize_durations(sum, selector, sum->by_edge, sum->edge_starts + edge,
                               &profile->edges[edge].calls);
  }
  xg_function *function = &profile->functions[task];
  xg_error *error = profile->has_self_med ? summarize_self_times(sum, selector, function) : NULL;
  if (error || sum->only_edge[task])
    return error;
  return summarize_durations(sum, selector, sum->by_callee, sum->callee_starts + task,
                             &function->calls);
}

static void work(void *context, unsigned worker) {
  (void)worker;
  summary *sum = context;
  size_t tasks = sum->profile->function_count + sum->profile->edge_count;
  size_t slice = 1 + tasks / SLICES_PER_JOB / sum->collector_count;
  xg_selector *selector = xg_selector_create();
  xg_error *error = NULL;
  for (size_t first; !error && (first = atomic_fetch_add(&sum->next_task, slice)) < tasks;)
    for (size_t task = first; !error && task < MIN(first + slice, tasks); task++)
      error = run_task(sum, selector, task);
  if (error)
    xg_error_free(atomic_exchange(&sum->error, error));
  xg_selector_free(selector);
}

static void copy_only_edges(const summary *sum) {
  for (size_t i = 0; i < sum->profile->function_count; i++) {
    if (!sum->only_edge[i])
      continue;
    xg_calls *calls = &sum->profile->functions[i].calls;
    *calls = sum->only_edge[i]->calls;
    if (calls->histogram)
      calls->histogram = xg_histogram_merge(calls->histogram, NULL);
  }
}

static void count_open_calls(const summary *sum, const GArray *open_edges) {
  xg_profile *profile = sum->profile;
  for (guint i = 0; open_edges && i < open_edges->len; i++) {
    uint64_t pair = g_array_index(open_edges, uint64_t, i);
    uint32_t callee = sum->index_in_profile[(uint32_t)pair];
    const xg_edge *edge = xg_profile_find_edge(profile, sum->index_in_profile[pair >> 32], callee);
    profile->edges[edge - profile->edges].calls.open++;
    profile->functions[callee].calls.open++;
  }
}

xg_error *xg_summarize(xg_collector *const *collectors, unsigned count, const xg_registry *registry,
                       xg_profile *profile) {
  summary sum = {
      .collectors = collectors, .collector_count = count, .registry = registry, .profile = profile};
  uint64_t samples = 0;
  xg_error *error = NULL;
  for (unsigned i = 0; i < count && !error; i++) {
    error = xg_series_store_finish(&collectors[i]->store);
    samples += collectors[i]->sample_count;
  }
  if (!error)
    error = add_functions(&sum);
  if (!error)
    error = group_series(&sum);
  if (!error) {
    xg_parallel(samples < WORTH_THREADS ? 1 : count, work, &sum);
    error = sum.error;
  }
  if (!error)
    copy_only_edges(&sum);
  for (unsigned i = 0; i < count && !error; i++)
    count_open_calls(&sum, collectors[i]->open_edges);
  g_free(sum.index_in_profile);
  g_free(sum.by_edge);
  g_free(sum.by_callee);
  g_free(sum.edge_starts);
  g_free(sum.callee_starts);
  g_free(sum.only_edge);
  return error;
}

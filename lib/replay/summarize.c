#include "replay/summarize.h"

#include "profile/select.h"
#include "support/containers/array.h"
#include "support/limits.h"
#include "support/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORTH_THREADS = 100000, SLICES = 2048, LOOK_AHEAD = 32 };

/* What one collector has of one edge. The ends are indexes into the profile's functions. */
typedef struct {
  uint32_t caller, callee;
  const xg_tally *tally;
} share;

typedef struct {
  xg_collector *const *collectors;
  unsigned collector_count;
  const xg_registry *registry;
  xg_profile *profile;
  uint32_t *index_in_profile; /* by index in the registry */

  /* In order of callee, then caller, so that a function and its edges have their series together.
   * Function i has those from starts[i] up to starts[i + 1]. */
  const xg_series **series;
  uint32_t *edges; /* parallel to `series`: indexes into the profile's */
  size_t *starts;

  atomic_size_t next_function;
  xg_error *_Atomic error;
} summary;

static int compare_ids(const void *a, const void *b) {
  return XG_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Only those with a share, since a filter may have dropped the others. */
static xg_error *add_functions(summary *sum, const share *shares, size_t count) {
  const xg_registry *registry = sum->registry;
  uint32_t *ids = g_new0(uint32_t, registry->count + 1);
  for (size_t i = 0; i < count; i++) {
    ids[shares[i].caller] = registry->ids[shares[i].caller];
    ids[shares[i].callee] = registry->ids[shares[i].callee];
  }
  qsort(ids, registry->count, sizeof *ids, compare_ids);
  xg_error *error = NULL;
  for (size_t i = 0; i < registry->count && !error; i++)
    if (ids[i])
      error = xg_profile_add_function(sum->profile, ids[i], NULL,
                                      &sum->index_in_profile[xg_registry_find(registry, ids[i])]);
  g_free(ids);
  return error;
}

static xg_error *list_shares(summary *sum, share *shares, size_t count) {
  share *next = shares;
  for (unsigned i = 0; i < sum->collector_count; i++) {
    for (size_t j = 1; j < sum->collectors[i]->tally_count; j++) {
      const xg_tally *tally = &sum->collectors[i]->tallies[j];
      *next++ = (share){(uint32_t)(tally->edge >> 32), (uint32_t)tally->edge, tally};
    }
  }
  xg_error *error = add_functions(sum, shares, count);
  const uint32_t *index = sum->index_in_profile;
  for (size_t i = 0; i < count; i++)
    shares[i] = (share){index[shares[i].caller], index[shares[i].callee], shares[i].tally};
  for (size_t i = 0; i < sum->profile->stack_count; i++)
    sum->profile->stacks[i].function = index[sum->profile->stacks[i].function];
  return error;
}

/* A stable counting sort. Returns where each function's shares begin. */
static size_t *sort_shares(const share *from, share *to, size_t count, bool by_caller,
                           size_t functions) {
  size_t *starts = g_new0(size_t, functions + 2);
  for (size_t i = 0; i < count; i++)
    starts[(by_caller ? from[i].caller : from[i].callee) + 2]++;
  for (size_t i = 2; i < functions + 2; i++)
    starts[i] += starts[i - 1];
  for (size_t i = 0; i < count; i++)
    to[starts[(by_caller ? from[i].caller : from[i].callee) + 1]++] = from[i];
  return starts;
}

static bool begins_edge(const share *shares, size_t i) {
  return i == 0 || shares[i].caller != shares[i - 1].caller ||
         shares[i].callee != shares[i - 1].callee;
}

/* Gives each share its edge's place in the profile's order, which is by caller, then callee. */
static xg_error *place_edges(summary *sum, const share *shares, size_t count) {
  xg_profile *profile = sum->profile;
  uint32_t *next = g_new0(uint32_t, profile->function_count + 1);
  for (size_t i = 0; i < count; i++)
    next[shares[i].caller + 1] += begins_edge(shares, i);
  for (size_t i = 1; i <= profile->function_count; i++)
    next[i] += next[i - 1];
  size_t edge_count = next[profile->function_count];
  for (size_t i = 0; i < count; i++) {
    next[shares[i].caller] += begins_edge(shares, i);
    sum->edges[i] = next[shares[i].caller] - 1;
    sum->series[i] = &shares[i].tally->durations;
  }
  g_free(next);
  return xg_profile_make_edges(profile, edge_count);
}

static void *allocate(size_t count, size_t size) {
  void *items = g_try_malloc0_n(count + 1, size);
  xg_use_huge_pages(items, count * size);
  return items;
}

static xg_error *group_series(summary *sum) {
  size_t count = 0;
  for (unsigned i = 0; i < sum->collector_count; i++)
    count += MAX(sum->collectors[i]->tally_count, 1) - 1;
  share *shares = allocate(2 * count, sizeof *shares);
  sum->series = allocate(count + LOOK_AHEAD, sizeof *sum->series);
  sum->edges = allocate(count + LOOK_AHEAD, sizeof *sum->edges);
  sum->index_in_profile = g_new0(uint32_t, sum->registry->count + 1);
  xg_error *error =
      shares && sum->series && sum->edges ? list_shares(sum, shares, count) : xg_fail_memory();
  if (!error) {
    size_t functions = sum->profile->function_count;
    g_free(sort_shares(shares, shares + count, count, true, functions));
    sum->starts = sort_shares(shares + count, shares, count, false, functions);
    error = place_edges(sum, shares, count);
  }
  g_free(shares);
  return error;
}

static const xg_tally *tally_of(const xg_series *durations) {
  return (const xg_tally *)((const char *)durations - offsetof(xg_tally, durations));
}

static xg_error *summarize_durations(const summary *sum, xg_selector *selector, size_t first,
                                     size_t end, xg_calls *calls) {
  const xg_selection selection = {sum->profile->percentiles, sum->profile->percentile_count,
                                  sum->profile->has_self_med};
  for (size_t i = first; i < end; i++) {
    calls->self += tally_of(sum->series[i])->self;
    calls->total += tally_of(sum->series[i])->total;
  }
  return xg_select(selector, sum->series + first, end - first, &selection, calls);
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

/* Tallies, lists and edges all lie scattered. The arrays have room for looking past their ends. */
XG_PREFETCHER prefetch_ahead(const summary *sum, size_t share_index) {
  const xg_edge *edge = &sum->profile->edges[sum->edges[share_index + LOOK_AHEAD / 2]];
  const xg_series *soon = sum->series[share_index + LOOK_AHEAD / 2];
  __builtin_prefetch(sum->series[share_index + LOOK_AHEAD]);
  __builtin_prefetch(soon ? soon->values : NULL);
  __builtin_prefetch(edge, 1);
  __builtin_prefetch(edge->calls.percentiles, 1);
}

/* The function, and the edges into it. */
static xg_error *summarize_function(const summary *sum, xg_selector *selector, uint32_t callee) {
  xg_function *function = &sum->profile->functions[callee];
  const size_t first = sum->starts[callee], end = sum->starts[callee + 1];
  xg_error *error =
      sum->profile->has_self_med ? summarize_self_times(sum, selector, function) : NULL;
  for (size_t from = first, to = first; from < end && !error; from = to) {
    while (to < end && sum->edges[to] == sum->edges[from])
      prefetch_ahead(sum, to++);
    xg_edge *edge = &sum->profile->edges[sum->edges[from]];
    *edge = (xg_edge){.caller = sum->index_in_profile[tally_of(sum->series[from])->edge >> 32],
                      .callee = callee};
    error = summarize_durations(sum, selector, from, to, &edge->calls);
    if (from == first && to == end) {
      function->calls = edge->calls;
      if (edge->calls.histogram)
        function->calls.histogram = xg_histogram_merge(edge->calls.histogram, NULL);
      return error;
    }
  }
  return error ? error : summarize_durations(sum, selector, first, end, &function->calls);
}

static void work(void *context, unsigned worker) {
  (void)worker;
  summary *sum = context;
  size_t count = sum->profile->function_count;
  size_t slice = 1 + count / SLICES;
  xg_selector *selector = xg_selector_create();
  xg_error *error = NULL;
  for (size_t first; !error && (first = atomic_fetch_add(&sum->next_function, slice)) < count;)
    for (size_t i = first; !error && i < MIN(first + slice, count); i++)
      error = summarize_function(sum, selector, (uint32_t)i);
  if (error)
    xg_error_free(atomic_exchange(&sum->error, error));
  xg_selector_free(selector);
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

xg_error *xg_summarize(const xg_collected *collected, unsigned jobs, const xg_registry *registry,
                       xg_profile *profile) {
  summary sum = {.collectors = collected->collectors,
                 .collector_count = collected->count,
                 .registry = registry,
                 .profile = profile};
  xg_error *error = group_series(&sum);
  if (!error) {
    xg_parallel(collected->samples < WORTH_THREADS ? 1 : jobs, work, &sum);
    error = sum.error;
  }
  for (unsigned i = 0; i < collected->count && !error; i++)
    count_open_calls(&sum, collected->collectors[i]->open_edges);
  g_free(sum.index_in_profile);
  g_free(sum.series);
  g_free(sum.edges);
  g_free(sum.starts);
  return error;
}

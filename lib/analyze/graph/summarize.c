#include "analyze/graph/summarize.h"

#include "profile/select.h"
#include "support/hints.h"
#include "support/limits.h"
#include "support/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { WORTH_THREADS = 100000, SLICES = 2048, LOOK_AHEAD = 32 };

/* What one table has of one edge. The ends are indexes into the profile's functions. */
typedef struct {
  uint32_t caller, callee;
  const xg_edge_row *row;
} share;

typedef struct {
  xg_summary *kept;
  xg_registry *registry;
  xg_profile *profile;
  uint32_t *numbers; /* by function of the profile: its number in the batches */
  uint32_t *edges;   /* parallel to the series: indexes into the profile's */

  atomic_size_t next_function;
  xg_error *_Atomic error;
} summary;

static int compare_pairs(const void *a, const void *b) {
  return XG_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Only those with a share, since a filter may have dropped the others. */
static xg_error *add_functions(summary *sum, const share *shares, size_t count) {
  const size_t known = sum->kept->function_count;
  uint32_t *index = sum->kept->index_in_profile;
  for (size_t i = 0; i < count; i++)
    index[shares[i].caller] = index[shares[i].callee] = 1;
  index[XG_ROOT] = XG_ROOT;
  uint64_t *by_id = g_new(uint64_t, known);
  size_t used = 0;
  for (uint32_t number = 1; number < known; number++)
    if (index[number])
      by_id[used++] = xg_pair(xg_registry_id(sum->registry, number), number);
  qsort(by_id, used, sizeof *by_id, compare_pairs);
  xg_error *error = NULL;
  for (size_t i = 0; i < used && !error; i++) {
    sum->numbers[i + 1] = (uint32_t)by_id[i];
    error = xg_profile_add_function(sum->profile, (uint32_t)(by_id[i] >> 32), NULL,
                                    &index[(uint32_t)by_id[i]]);
  }
  g_free(by_id);
  return error;
}

static xg_error *list_shares(summary *sum, share *shares, size_t count) {
  share *next = shares;
  for (unsigned i = 0; i < sum->kept->table_count; i++) {
    for (size_t j = 1; j < sum->kept->tables[i]->row_count; j++) {
      const xg_edge_row *row = &sum->kept->tables[i]->rows[j];
      *next++ = (share){xg_key_caller(row->key), (uint32_t)row->key, row};
    }
  }
  xg_error *error = add_functions(sum, shares, count);
  const uint32_t *index = sum->kept->index_in_profile;
  for (size_t i = 0; i < count; i++)
    shares[i] = (share){index[shares[i].caller], index[shares[i].callee], shares[i].row};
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
    sum->kept->series[i] = &shares[i].row->durations;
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
  for (unsigned i = 0; i < sum->kept->table_count; i++)
    count += MAX(sum->kept->tables[i]->row_count, 1) - 1;
  share *shares = allocate(2 * count, sizeof *shares);
  sum->kept->series = allocate(count + LOOK_AHEAD, sizeof *sum->kept->series);
  sum->edges = allocate(count + LOOK_AHEAD, sizeof *sum->edges);
  sum->kept->index_in_profile = g_new0(uint32_t, sum->kept->function_count);
  sum->numbers = g_new0(uint32_t, sum->kept->function_count);
  xg_error *error = shares && sum->kept->series && sum->edges ? list_shares(sum, shares, count)
                                                              : xg_fail_memory();
  if (!error) {
    size_t functions = sum->profile->function_count;
    g_free(sort_shares(shares, shares + count, count, true, functions));
    sum->kept->starts = sort_shares(shares + count, shares, count, false, functions);
    error = place_edges(sum, shares, count);
  }
  g_free(shares);
  return error;
}

static const xg_edge_row *row_of(const xg_series *durations) {
  return (const xg_edge_row *)((const char *)durations - offsetof(xg_edge_row, durations));
}

static xg_error *summarize_durations(const summary *sum, xg_selector *selector, size_t first,
                                     size_t end, xg_calls *calls) {
  const xg_selection selection = {sum->profile->percentiles, sum->profile->percentile_count,
                                  sum->profile->has_self_med};
  for (size_t i = first; i < end; i++) {
    const xg_edge_row *row = row_of(sum->kept->series[i]);
    calls->self += row->self;
    calls->total += xg_key_flags(row->key) & XG_RECURSIVE ? 0 : row->sum;
  }
  return xg_select(selector, sum->kept->series + first, end - first, &selection, calls);
}

static xg_error *summarize_self_times(const summary *sum, xg_selector *selector, uint32_t index) {
  xg_function *function = &sum->profile->functions[index];
  size_t count = 0;
  const xg_series *series[XG_MAX_JOBS];
  for (unsigned i = 0; i < sum->kept->jobs; i++) {
    const xg_edge_table *table = sum->kept->tables[i];
    if (sum->numbers[index] >= table->function_capacity)
      continue;
    const xg_function_row *row = &table->functions[sum->numbers[index]];
    series[count++] = &row->self_times;
    function->blocked += row->waits[XG_BLOCKED];
    function->preempted += row->waits[XG_PREEMPTED];
  }
  if (!sum->profile->has_self_med)
    return NULL;
  xg_calls self = {0};
  xg_error *error =
      xg_select(selector, series, count, &(xg_selection){&(xg_percentile){XG_P50}, 1, true}, &self);
  function->self_med = self.percentiles[0];
  function->self_histogram = self.histogram;
  return error;
}

/* Rows, lists and edges all lie scattered. The arrays have room for looking past their ends. */
XG_PREFETCHER prefetch_ahead(const summary *sum, size_t share_index) {
  const xg_edge *edge = &sum->profile->edges[sum->edges[share_index + LOOK_AHEAD / 2]];
  const xg_series *soon = sum->kept->series[share_index + LOOK_AHEAD / 2];
  __builtin_prefetch(sum->kept->series[share_index + LOOK_AHEAD]);
  __builtin_prefetch(soon ? soon->values : NULL);
  __builtin_prefetch(edge, 1);
  __builtin_prefetch(edge->calls.percentiles, 1);
}

/* The function, and the edges into it. */
static xg_error *summarize_function(const summary *sum, xg_selector *selector, uint32_t callee) {
  xg_function *function = &sum->profile->functions[callee];
  const size_t first = sum->kept->starts[callee], end = sum->kept->starts[callee + 1];
  xg_error *error = callee == XG_ROOT ? NULL : summarize_self_times(sum, selector, callee);
  for (size_t from = first, to = first; from < end && !error; from = to) {
    unsigned flags = 0;
    for (; to < end && sum->edges[to] == sum->edges[from]; to++) {
      prefetch_ahead(sum, to);
      flags |= xg_key_flags(row_of(sum->kept->series[to])->key);
    }
    function->guessed |= flags & XG_GUESSED_END;
    xg_edge *edge = &sum->profile->edges[sum->edges[from]];
    *edge = (xg_edge){
        .caller = sum->kept->index_in_profile[xg_key_caller(row_of(sum->kept->series[from])->key)],
        .callee = callee,
        .guessed = flags & (XG_GUESSED_CALLER | XG_GUESSED_END)};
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

static void count_open_calls(const summary *sum, const xg_edge_table *table) {
  xg_profile *profile = sum->profile;
  const uint32_t *index = sum->kept->index_in_profile;
  for (size_t i = 0; i < table->open_keys.count; i++) {
    uint64_t key = table->open_keys.items[i];
    const xg_edge *edge =
        xg_profile_find_edge(profile, index[xg_key_caller(key)], index[(uint32_t)key]);
    profile->edges[edge - profile->edges].calls.open++;
    profile->functions[edge->callee].calls.open++;
  }
}

xg_error *xg_summarize(xg_summary *kept, xg_registry *registry, xg_profile *profile) {
  summary sum = {.kept = kept, .registry = registry, .profile = profile};
  kept->function_count = xg_registry_count(registry);
  xg_error *error = group_series(&sum);
  if (!error) {
    xg_parallel(kept->samples < WORTH_THREADS ? 1 : kept->jobs, work, &sum);
    error = sum.error;
  }
  for (unsigned i = 0; i < kept->table_count && !error; i++)
    count_open_calls(&sum, kept->tables[i]);
  g_free(sum.numbers);
  g_free(sum.edges);
  return error;
}

xg_error *xg_summary_count_ranges(const xg_summary *kept, uint32_t function,
                                  xg_duration_range *ranges, size_t count) {
  xg_error *error = NULL;
  for (size_t i = kept->starts[function]; i < kept->starts[function + 1] && !error; i++) {
    bool outermost = !(xg_key_flags(row_of(kept->series[i])->key) & XG_RECURSIVE);
    for (xg_duration_range *range = ranges; range < ranges + count && !error; range++) {
      uint64_t calls = 0, sum = 0;
      error = xg_series_add_up(kept->series[i], range->from, range->to, &calls, &sum);
      range->count += calls;
      range->sum += (double)sum;
      range->outermost_count += outermost ? calls : 0;
      range->outermost_sum += outermost ? (double)sum : 0;
    }
  }
  return error;
}

void xg_summary_clear(xg_summary *kept) {
  g_free(kept->index_in_profile);
  g_free(kept->series);
  g_free(kept->starts);
}

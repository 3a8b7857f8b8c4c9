#include "analyze/graph/summarize.h"

#include "support/containers/radix.h"
#include "support/limits.h"
#include "support/parallel.h"

#include <stdatomic.h>

enum { WORTH_THREADS = 100000, SLICES = 2048 };

/* What one table has of one edge. The ends are indexes into the profile's functions. */
typedef struct {
  uint32_t caller, callee;
  const xg_edge_row *row;
} share;

typedef struct {
  xg_summary *kept;
  xg_registry *registry;
  xg_profile *profile;
  uint32_t *edges; /* parallel to the series: indexes into the profile's */

  atomic_size_t next_function;
  xg_error *_Atomic error;
} summary;

/* Only those with an edge, since a filter may have dropped the others. */
static xg_error *add_functions(summary *sum, const share *shares, size_t count) {
  const size_t known = sum->kept->function_count;
  uint32_t *index = sum->kept->index_in_profile;
  for (size_t i = 0; i < count; i++)
    index[shares[i].caller] = index[shares[i].callee] = 1;
  index[XG_ROOT] = XG_ROOT;
  xg_sort_item *items = g_new(xg_sort_item, 2 * known);
  uint32_t used = 0;
  for (uint32_t number = 1; number < known; number++)
    if (index[number])
      items[used++] = (xg_sort_item){xg_registry_id(sum->registry, number), number};
  const xg_sort_item *by_id = xg_radix_sort(items, used);
  xg_error *error = NULL;
  for (size_t i = 0; i < used && !error; i++) {
    sum->kept->numbers[i + 1] = by_id[i].value;
    error =
        xg_profile_add_function(sum->profile, (uint32_t)by_id[i].key, NULL, &index[by_id[i].value]);
  }
  g_free(items);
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

/* Gives each edge its index in the profile, whose order is by caller, then callee. */
static xg_error *number_edges(summary *sum, const share *shares, size_t count) {
  const size_t functions = sum->profile->function_count;
  uint32_t *next = g_new0(uint32_t, functions); /* by caller */
  for (size_t i = 0; i < count; i++)
    next[shares[i].caller] += begins_edge(shares, i);
  size_t edge_count = 0;
  for (size_t i = 0; i < functions; i++) {
    edge_count += next[i];
    next[i] = (uint32_t)edge_count - next[i];
  }
  for (size_t i = 0; i < count; i++) {
    sum->edges[i] = (next[shares[i].caller] += begins_edge(shares, i)) - 1;
    sum->kept->series[i] = &shares[i].row->durations;
  }
  g_free(next);
  return xg_profile_make_edges(sum->profile, edge_count);
}

static xg_error *group_series(summary *sum) {
  size_t count = 0;
  for (unsigned i = 0; i < sum->kept->table_count; i++)
    count += MAX(sum->kept->tables[i]->row_count, 1) - 1;
  share *shares = xg_new_large(2 * count, sizeof *shares);
  sum->kept->series = xg_new_large(count, sizeof *sum->kept->series);
  sum->edges = xg_new_large(count, sizeof *sum->edges);
  sum->kept->index_in_profile = g_new0(uint32_t, sum->kept->function_count);
  sum->kept->numbers = g_new0(uint32_t, sum->kept->function_count);
  if (!shares || !sum->kept->series || !sum->edges) {
    g_free(shares);
    return xg_fail_memory();
  }
  xg_error *error = list_shares(sum, shares, count);
  if (!error) {
    size_t functions = sum->profile->function_count;
    g_free(sort_shares(shares, shares + count, count, true, functions));
    sum->kept->starts = sort_shares(shares + count, shares, count, false, functions);
    error = number_edges(sum, shares, count);
  }
  g_free(shares);
  return error;
}

static const xg_edge_row *row_of(const xg_series *durations) {
  return (const xg_edge_row *)((const char *)durations - offsetof(xg_edge_row, durations));
}

static void add_row_sums(const xg_series *const *series, size_t count, xg_calls *calls) {
  calls->total = calls->sum;
  for (size_t i = 0; i < count; i++) {
    calls->self += row_of(series[i])->self;
    calls->total += row_of(series[i])->to_total;
  }
}

static xg_error *summarize_durations(const summary *sum, xg_selector *selector, size_t first,
                                     size_t end, xg_calls *calls) {
  xg_error *error =
      xg_select(selector, sum->kept->series + first, end - first, &sum->kept->selection, calls);
  add_row_sums(sum->kept->series + first, end - first, calls);
  return error;
}

static xg_error *summarize_self_times(const summary *sum, xg_selector *selector, uint32_t index) {
  xg_function *function = &sum->profile->functions[index];
  size_t count = 0;
  const xg_series *series[XG_MAX_JOBS];
  for (unsigned i = 0; i < sum->kept->jobs; i++) {
    const xg_edge_table *table = sum->kept->tables[i];
    if (sum->kept->numbers[index] >= table->function_capacity)
      continue;
    const xg_function_row *row = &table->functions[sum->kept->numbers[index]];
    series[count++] = &row->self_times;
    function->blocked += row->waits[XG_BLOCKED] + row->waits[XG_SUSPENDED];
    function->suspended += row->waits[XG_SUSPENDED];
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

/* The function, and the edges into it. */
static xg_error *summarize_function(const summary *sum, xg_selector *selector, uint32_t callee) {
  xg_function *function = &sum->profile->functions[callee];
  const size_t first = sum->kept->starts[callee], end = sum->kept->starts[callee + 1];
  xg_error *error = callee == XG_ROOT ? NULL : summarize_self_times(sum, selector, callee);
  for (size_t from = first, to = first; from < end && !error; from = to) {
    unsigned flags = 0;
    for (; to < end && sum->edges[to] == sum->edges[from]; to++)
      flags |= xg_key_flags(row_of(sum->kept->series[to])->key);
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
  if (error || first == end)
    return error;
  return summarize_durations(sum, selector, first, end, &function->calls);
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
  xg_error *error = group_series(&sum);
  if (!error) {
    xg_parallel(kept->samples < WORTH_THREADS ? 1 : kept->jobs, work, &sum);
    error = sum.error;
  }
  for (unsigned i = 0; i < kept->table_count && !error; i++)
    count_open_calls(&sum, kept->tables[i]);
  g_free(sum.edges);
  return error;
}

static xg_error *count_ranges(const xg_series *series, bool outermost, xg_duration_range *ranges,
                              size_t count) {
  xg_error *error = NULL;
  for (xg_duration_range *range = ranges; range < ranges + count && !error; range++) {
    uint64_t calls = 0, sum = 0;
    error = xg_series_add_up(series, range->from, range->to, &calls, &sum);
    range->count += calls;
    range->sum += (double)sum;
    range->outermost_count += outermost ? calls : 0;
    range->outermost_sum += outermost ? (double)sum : 0;
  }
  return error;
}

xg_error *xg_summary_count_ranges(const xg_summary *kept, uint32_t function,
                                  xg_duration_range *ranges, size_t count) {
  xg_error *error = NULL;
  for (size_t i = kept->starts[function]; i < kept->starts[function + 1] && !error; i++)
    error =
        count_ranges(kept->series[i], !(xg_key_flags(row_of(kept->series[i])->key) & XG_RECURSIVE),
                     ranges, count);
  return error;
}

void xg_summary_clear(xg_summary *kept) {
  g_free(kept->index_in_profile);
  g_free(kept->numbers);
  g_free(kept->series);
  g_free(kept->starts);
}

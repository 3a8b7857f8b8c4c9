#include "analyze/graph/rare_edges.h"

#include "support/containers/radix.h"
#include "support/parallel.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
  const xg_rare_request *request;
  xg_rare_edges *rare;
  atomic_size_t next_chapter;
  atomic_bool failed;
} sorting;

typedef struct {
  XG_LIST(xg_logged_call) calls; /* of a chapter, function after function */
  XG_LIST(xg_rare_edge) edges;   /* likewise */
  uint16_t *edge_of;             /* by caller; valid only if that edge says so too */
} workspace;

static size_t chapter_count(const xg_rare_edges *rare) {
  return (rare->function_count + XG_CHAPTER_FUNCTIONS - 1) / XG_CHAPTER_FUNCTIONS;
}

static uint32_t count_logged(const xg_rare_request *request, size_t function) {
  uint32_t count = 0;
  for (unsigned i = 0; i < request->jobs; i++)
    count += xg_logged_count(request->logs[i], function);
  return count;
}

/* Each item gets a call's duration and the number of its edge. Returns how many edges there are. */
static uint32_t find_edges(const xg_logged_call *calls, uint32_t count, uint16_t *edge_of,
                           xg_rare_edge *edges, xg_sort_item *items) {
  uint32_t edge_count = 0;
  for (uint32_t i = 0; i < count; i++) {
    const uint32_t caller = calls[i].ends / XG_CHAPTER_FUNCTIONS;
    uint32_t edge = edge_of[caller];
    if (edge >= edge_count || edges[edge].caller != caller) {
      edge = edge_of[caller] = (uint16_t)edge_count++;
      edges[edge] = (xg_rare_edge){.caller = caller};
    }
    edges[edge].count++;
    edges[edge].self += calls[i].self;
    items[i] = (xg_sort_item){calls[i].duration, edge};
  }
  return edge_count;
}

/* One sort serves the function and all its edges. */
static void sort_function(const xg_selection *selection, workspace *own,
                          const xg_logged_call *calls, uint32_t count, xg_rare_function *function) {
  xg_sort_item items[2 * XG_MOST_LOGGED];
  uint32_t durations[XG_MOST_LOGGED], *places[XG_MOST_LOGGED], *place = function->durations;
  xg_rare_edge *edges = own->edges.items + own->edges.count;
  function->edge_count = find_edges(calls, count, own->edge_of, edges, items);
  own->edges.count += function->edge_count;
  for (uint32_t i = 0; i < function->edge_count; place += edges[i++].count) {
    places[i] = place;
    function->calls.self += edges[i].self;
  }
  const xg_sort_item *sorted = xg_radix_sort(items, count);
  for (uint32_t i = 0; i < count; i++)
    durations[i] = *places[sorted[i].value]++ = (uint32_t)sorted[i].key;
  xg_select_sorted(durations, count, selection, &function->calls);
  function->calls.total = function->calls.sum;
}

static void send_calls(const xg_rare_request *request, unsigned worker, uint32_t callee,
                       const xg_logged_call *calls, uint32_t count) {
  for (const xg_logged_call *call = calls; call < calls + count; call++) {
    const uint64_t key = xg_pair(call->ends / XG_CHAPTER_FUNCTIONS, callee);
    request->send(request->context, worker, (xg_sample){key, call->duration, call->self});
  }
}

static bool keep_edges(xg_rare_edges *rare, size_t chapter, size_t size, const workspace *own) {
  xg_rare_edge *kept = rare->edges[chapter] = g_try_new(xg_rare_edge, own->edges.count + 1);
  if (!kept)
    return false;
  memcpy(kept, own->edges.items, own->edges.count * sizeof *kept);
  xg_rare_function *functions = rare->functions + chapter * XG_CHAPTER_FUNCTIONS;
  for (size_t i = 0; i < size; kept += functions[i++].edge_count)
    functions[i].edges = kept;
  return true;
}

static bool sort_chapter(const sorting *job, unsigned worker, workspace *own, size_t chapter) {
  const xg_rare_request *request = job->request;
  const size_t first = chapter * XG_CHAPTER_FUNCTIONS;
  const size_t size = MIN(XG_CHAPTER_FUNCTIONS, request->function_count - first);
  size_t starts[XG_CHAPTER_FUNCTIONS + 1] = {0};
  for (size_t i = 0; i < size; i++)
    starts[i + 1] = starts[i] + count_logged(request, first + i);
  own->edges.count = 0;
  if (!starts[size])
    return true;
  if (!XG_ROOM_FOR(own->calls, starts[size]) || !XG_ROOM_FOR(own->edges, starts[size]))
    return false;
  xg_logged_call *places[XG_CHAPTER_FUNCTIONS];
  for (size_t i = 0; i < size; i++)
    places[i] = own->calls.items + starts[i];
  for (unsigned i = 0; i < request->jobs; i++)
    xg_call_log_spread(request->logs[i], chapter, places);

  for (size_t i = 0; i < size; i++) {
    const xg_logged_call *calls = own->calls.items + starts[i];
    const uint32_t callee = (uint32_t)(first + i), count = (uint32_t)(starts[i + 1] - starts[i]);
    if (request->in_table[callee])
      send_calls(request, worker, callee, calls, count);
    else if (count)
      sort_function(&request->selection, own, calls, count, &job->rare->functions[callee]);
  }
  return keep_edges(job->rare, chapter, size, own);
}

static void work(void *context, unsigned worker) {
  sorting *job = context;
  workspace own = {.edge_of = g_try_new0(uint16_t, job->rare->function_count)};
  bool roomy = own.edge_of;
  for (size_t chapter; roomy && (chapter = job->next_chapter++) < chapter_count(job->rare);)
    roomy = sort_chapter(job, worker, &own, chapter);
  if (!roomy)
    job->failed = true;
  g_free(own.calls.items);
  g_free(own.edges.items);
  g_free(own.edge_of);
}

static size_t count_rare_calls(const xg_rare_request *request, size_t function) {
  return request->in_table[function] ? 0 : count_logged(request, function);
}

xg_error *xg_rare_edges_find(const xg_rare_request *request, xg_rare_edges *rare) {
  size_t calls = 0;
  for (size_t i = 0; i < request->function_count; i++)
    calls += count_rare_calls(request, i);
  *rare =
      (xg_rare_edges){.functions = xg_new_large(request->function_count, sizeof *rare->functions),
                      .durations = xg_new_large(calls, sizeof *rare->durations)};
  if (!rare->functions || !rare->durations)
    return xg_fail_memory();
  rare->function_count = request->function_count;
  rare->edges = g_new0(xg_rare_edge *, chapter_count(rare));
  uint32_t *durations = rare->durations;
  for (size_t i = 0; i < rare->function_count; durations += count_rare_calls(request, i++))
    rare->functions[i].durations = durations;
  sorting job = {.request = request, .rare = rare};
  xg_parallel(request->jobs, work, &job);
  return job.failed ? xg_fail_memory() : NULL;
}

void xg_rare_edges_clear(xg_rare_edges *rare) {
  for (size_t i = 0; i < rare->function_count; i++)
    g_free(rare->functions[i].calls.histogram);
  for (size_t i = 0; i < chapter_count(rare); i++)
    g_free(rare->edges[i]);
  g_free(rare->edges);
  g_free(rare->functions);
  g_free(rare->durations);
}

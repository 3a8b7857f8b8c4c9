#include "analyze/graph/rare_edges.h"

#include "support/containers/radix.h"
#include "support/parallel.h"

#include <stdatomic.h>
#include <string.h>

typedef struct {
  const xg_rare_request *request;
  xg_rare_edges *rare;
  /* Those that the tables have for function i are from callers[starts[i]] up to the next's. */
  uint32_t *callers, *starts;
  atomic_size_t next_chapter;
  atomic_bool failed;
} sorting;

/* Room for sorting one function's calls. */
typedef struct {
  xg_sort_item items[2 * XG_MOST_LOGGED];
  uint32_t durations[XG_MOST_LOGGED], *places[XG_MOST_LOGGED];
} scratch;

typedef struct {
  XG_LIST(xg_logged_call) calls; /* of a chapter, function after function */
  XG_LIST(xg_rare_edge) edges;   /* likewise */
  uint16_t *edge_of;             /* by caller; valid only if that edge says so too */
  uint32_t *tabled_callee;       /* by caller: the latest that a table has an edge to */
  scratch *room;
} workspace;

static size_t chapter_count(const xg_rare_edges *rare) {
  return rare->function_count ? xg_chapter_of(rare->function_count - 1) + 1 : 0;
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
static bool sort_function(const xg_selection *selection, workspace *own,
                          const xg_logged_call *calls, uint32_t count, xg_rare_function *function) {
  if (!XG_ROOM_FOR(own->edges, count))
    return false;
  uint32_t *durations = own->room->durations, **places = own->room->places;
  uint32_t *place = function->durations;
  xg_rare_edge *edges = own->edges.items + own->edges.count;
  function->edge_count = find_edges(calls, count, own->edge_of, edges, own->room->items);
  own->edges.count += function->edge_count;
  for (uint32_t i = 0; i < function->edge_count; place += edges[i++].count) {
    places[i] = place;
    function->calls.self += edges[i].self;
  }
  const xg_sort_item *sorted = xg_radix_sort(own->room->items, count);
  for (uint32_t i = 0; i < count; i++)
    durations[i] = *places[sorted[i].value]++ = (uint32_t)sorted[i].key;
  xg_select_sorted(durations, count, selection, &function->calls);
  function->calls.total = function->calls.sum;
  return true;
}

/* Sends on the calls of the edges that a table has. Returns how many are left. */
static uint32_t send_tabled(const sorting *job, unsigned worker, workspace *own, uint32_t callee,
                            xg_logged_call *calls, uint32_t count) {
  if (!count || job->starts[callee] == job->starts[callee + 1])
    return count;
  for (uint32_t i = job->starts[callee]; i < job->starts[callee + 1]; i++)
    own->tabled_callee[job->callers[i]] = callee;
  uint32_t left = 0;
  for (const xg_logged_call *call = calls; call < calls + count; call++) {
    const uint32_t caller = call->ends / XG_CHAPTER_FUNCTIONS;
    if (own->tabled_callee[caller] == callee)
      job->request->send(job->request->context, worker,
                         (xg_sample){xg_pair(caller, callee), call->duration, call->self});
    else
      calls[left++] = *call;
  }
  return left;
}

static bool keep_edges(xg_rare_edges *rare, size_t chapter, size_t size, const workspace *own) {
  xg_rare_edge *kept = rare->edges[chapter] = g_try_new(xg_rare_edge, own->edges.count + 1);
  if (!kept)
    return false;
  if (own->edges.count)
    memcpy(kept, own->edges.items, own->edges.count * sizeof *kept);
  xg_rare_function *functions = rare->functions + xg_chapter_start(chapter);
  for (size_t i = 0; i < size; kept += functions[i++].edge_count)
    functions[i].edges = kept;
  return true;
}

static bool sort_chapter(const sorting *job, unsigned worker, workspace *own, size_t chapter) {
  const xg_rare_request *request = job->request;
  const size_t first = xg_chapter_start(chapter);
  const size_t size = MIN(xg_chapter_start(chapter + 1), request->function_count) - first;
  size_t starts[XG_CHAPTER_FUNCTIONS + 1] = {0};
  for (size_t i = 0; i < size; i++)
    starts[i + 1] = starts[i] + count_logged(request, first + i);
  own->edges.count = 0;
  if (!starts[size])
    return true;
  if (!XG_ROOM_FOR(own->calls, starts[size]))
    return false;
  xg_logged_call *places[XG_CHAPTER_FUNCTIONS];
  for (size_t i = 0; i < size; i++)
    places[(first + i) % XG_CHAPTER_FUNCTIONS] = own->calls.items + starts[i];
  for (unsigned i = 0; i < request->jobs; i++)
    xg_call_log_spread(request->logs[i], chapter, places);

  for (size_t i = 0; i < size; i++) {
    xg_logged_call *calls = own->calls.items + starts[i];
    const uint32_t callee = (uint32_t)(first + i);
    const uint32_t count =
        send_tabled(job, worker, own, callee, calls, (uint32_t)(starts[i + 1] - starts[i]));
    if (count &&
        !sort_function(&request->selection, own, calls, count, &job->rare->functions[callee]))
      return false;
  }
  return keep_edges(job->rare, chapter, size, own);
}

static void work(void *context, unsigned worker) {
  sorting *job = context;
  workspace own = {.edge_of = g_try_new0(uint16_t, job->rare->function_count),
                   .tabled_callee = g_try_new0(uint32_t, job->rare->function_count),
                   .room = g_try_new(scratch, 1)};
  bool roomy = own.edge_of && own.tabled_callee && own.room;
  for (size_t chapter; roomy && (chapter = job->next_chapter++) < chapter_count(job->rare);)
    roomy = sort_chapter(job, worker, &own, chapter);
  if (!roomy)
    job->failed = true;
  g_free(own.calls.items);
  g_free(own.edges.items);
  g_free(own.edge_of);
  g_free(own.tabled_callee);
  g_free(own.room);
}

/* A counting sort of the tables' rows by callee. */
static bool list_callers(sorting *job) {
  const xg_rare_request *request = job->request;
  uint32_t *starts = job->starts = g_try_new0(uint32_t, request->function_count + 2);
  if (!starts)
    return false;
  for (unsigned i = 0; i < request->table_count; i++)
    for (size_t j = 1; j < request->tables[i]->row_count; j++)
      starts[(uint32_t)request->tables[i]->rows[j].key + 2]++;
  for (size_t i = 2; i < request->function_count + 2; i++)
    starts[i] += starts[i - 1];
  job->callers = g_try_new(uint32_t, starts[request->function_count + 1] + 1);
  for (unsigned i = 0; i < request->table_count && job->callers; i++) {
    for (size_t j = 1; j < request->tables[i]->row_count; j++) {
      const uint64_t key = request->tables[i]->rows[j].key;
      job->callers[starts[(uint32_t)key + 1]++] = xg_key_caller(key);
    }
  }
  return job->callers;
}

xg_error *xg_rare_edges_find(const xg_rare_request *request, xg_rare_edges *rare) {
  size_t calls = 0;
  for (size_t i = 0; i < request->function_count; i++)
    calls += count_logged(request, i);
  *rare =
      (xg_rare_edges){.functions = xg_new_large(request->function_count, sizeof *rare->functions),
                      .durations = xg_new_large(calls, sizeof *rare->durations)};
  if (!rare->functions || !rare->durations)
    return xg_fail_memory();
  rare->function_count = request->function_count;
  rare->edges = g_new0(xg_rare_edge *, chapter_count(rare));
  uint32_t *durations = rare->durations;
  for (size_t i = 0; i < rare->function_count; durations += count_logged(request, i++))
    rare->functions[i].durations = durations;
  sorting job = {.request = request, .rare = rare};
  job.failed = !list_callers(&job);
  if (!job.failed)
    xg_parallel(request->jobs, work, &job);
  g_free(job.callers);
  g_free(job.starts);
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

/* Each worker files the edges that it meets first in a table of its own, which needs no lock and
 * stays in its cache. The further edges of a very large graph go to tables that all share, so that
 * more workers do not mean more copies. */
#include "analyze/graph/summarize.h"

#include "support/hints.h"
#include "support/limits.h"

#include <pthread.h>

enum {
  USUAL_MEMORY = 96 << 20,
  OWN_ROWS = 8192,
  SHARDS = 16,
  OUTBOX_SAMPLES = 65536, /* of all workers together */
  BYPASS_BATCHES = 32,
};

/* Samples on their way to a shard. Sending many at once takes its lock rarely, and makes good use
 * of the cache. */
typedef XG_LIST(xg_sample) outbox;

typedef struct {
  xg_edge_table table;
  outbox outboxes[SHARDS];
  unsigned
      batches_to_bypass; /* skip its own table for this long, since that is full and seldom hit */
  uint64_t seen, sent;
  XG_WORKER_GAP;
} worker_state;

typedef struct {
  pthread_mutex_t lock;
  xg_edge_table table;
  XG_WORKER_GAP;
} shard;

struct xg_edges {
  xg_edges_options options;
  worker_state *workers;
  size_t outbox_size;
  shard shards[SHARDS];
  xg_edge_table *tables[XG_MAX_JOBS + SHARDS];
  xg_summary summary;
};

xg_edges *xg_edges_create(unsigned workers, xg_edges_options options) {
  xg_edges *edges = g_new0(xg_edges, 1);
  edges->options = options;
  edges->outbox_size = OUTBOX_SAMPLES / workers;
  edges->workers = g_new0(worker_state, workers);
  edges->summary =
      (xg_summary){.tables = edges->tables, .table_count = workers + SHARDS, .jobs = workers};
  size_t memory = options.memory ? options.memory : USUAL_MEMORY;
  for (unsigned i = 0; i < workers; i++) {
    edges->tables[i] = &edges->workers[i].table;
    *edges->tables[i] = (xg_edge_table){.store.budget = memory / workers, .most_rows = OWN_ROWS};
  }
  for (unsigned i = 0; i < SHARDS; i++) {
    /* With some slack, as the shards do not fill evenly. The profile has the exact limit. */
    edges->shards[i] = (shard){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .table = {.store.budget = memory / SHARDS, .most_rows = XG_MAX_EDGES / (SHARDS - 1)}};
    edges->tables[workers + i] = &edges->shards[i].table;
  }
  return edges;
}

static void free_outboxes(worker_state *own) {
  for (size_t i = 0; i < SHARDS; i++) {
    g_free(own->outboxes[i].items);
    own->outboxes[i] = (outbox){0};
  }
}

void xg_edges_free(xg_edges *edges) {
  if (!edges)
    return;
  for (unsigned i = 0; i < edges->summary.table_count; i++)
    xg_edge_table_clear(edges->tables[i]);
  for (unsigned i = 0; i < edges->summary.jobs; i++)
    free_outboxes(&edges->workers[i]);
  xg_summary_clear(&edges->summary);
  g_free(edges->workers);
  g_free(edges);
}

static void deliver(xg_edges *edges, worker_state *own, size_t index) {
  shard *target = &edges->shards[index];
  outbox *sent = &own->outboxes[index];
  pthread_mutex_lock(&target->lock);
  bool fits = true;
  for (size_t i = 0; i < sent->count && fits; i++)
    fits = xg_edge_table_take(&target->table, sent->items[i]);
  xg_error *error = g_steal_pointer(&target->table.store.error);
  pthread_mutex_unlock(&target->lock);
  sent->count = 0;
  xg_series_store_fail(&own->table.store, error || fits ? error : xg_fail_too_many_edges());
}

static void send_to_shard(xg_edges *edges, unsigned worker, xg_sample sample) {
  worker_state *own = &edges->workers[worker];
  size_t index = xg_hash(sample.key) / (UINT32_MAX / SHARDS + 1); /* slots use another hash */
  outbox *next = &own->outboxes[index];
  if (!XG_RESERVE(next->items, next->capacity, edges->outbox_size)) {
    xg_series_store_fail(&own->table.store, xg_fail_memory());
    return;
  }
  next->items[next->count++] = sample;
  own->sent++;
  if (next->count == edges->outbox_size)
    deliver(edges, own, index);
}

static void take_wait(xg_edge_table *table, const xg_call *wait) {
  if (XG_COVER(table->functions, table->function_capacity, (size_t)wait->caller + 1))
    table->functions[wait->caller].waits[wait->function] += wait->duration;
  else
    xg_series_store_fail(&table->store, xg_fail_memory());
}

static void take_unusual(xg_edges *edges, unsigned worker, const xg_call *call) {
  worker_state *own = &edges->workers[worker];
  if (call->flags & XG_WAIT)
    take_wait(&own->table, call);
  else if ((call->flags & XG_NO_SAMPLE) == XG_OPEN)
    xg_edge_table_take_open(&own->table, call);
  else if (!(call->flags & XG_NO_SAMPLE) &&
           (own->batches_to_bypass || !xg_edge_table_take(&own->table, xg_sample_of(call))))
    send_to_shard(edges, worker, xg_sample_of(call));
}

static void take_calls(xg_edges *edges, unsigned worker, const xg_call *first, const xg_call *end) {
  worker_state *own = &edges->workers[worker];
  xg_edge_table *table = &own->table;
  for (const xg_call *call = first; call < end;) {
    if (!own->batches_to_bypass)
      call = xg_edge_table_take_ordinary(table, call, end);
    if (call < end)
      take_unusual(edges, worker, call++);
  }
  for (const xg_call *call = first; edges->options.histograms && call < end; call++)
    if (XG_LIKELY(!(call->flags & XG_NO_SAMPLE)))
      xg_series_add(&table->functions[call->function].self_times, &table->store, call->self);
  own->seen += (uint64_t)(end - first);
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  xg_edges *edges = state;
  worker_state *own = &edges->workers[worker];
  if (edges->options.histograms &&
      !XG_COVER(own->table.functions, own->table.function_capacity, batch->function_count))
    return xg_fail_memory();
  const uint64_t seen = own->seen, sent = own->sent;
  XG_EACH_STRAND(strand, batch) {
    const xg_call *first = strand->calls + 1, *end = strand->calls + strand->count;
    if (!edges->options.recursive_only)
      take_calls(edges, worker, first, end);
    for (const xg_call *call = first; edges->options.recursive_only && call < end; call++)
      if (call->flags & (XG_RECURSIVE | XG_RECURSES))
        take_calls(edges, worker, call, call + 1);
  }
  if (own->batches_to_bypass)
    own->batches_to_bypass--;
  else if (8 * (own->sent - sent) > 7 * (own->seen - seen))
    own->batches_to_bypass = BYPASS_BATCHES;
  return g_steal_pointer(&own->table.store.error);
}

xg_reducer xg_edges_reducer(xg_edges *edges) {
  return (xg_reducer){.take = take, .state = edges};
}

static void deliver_all(xg_edges *edges) {
  for (worker_state *own = edges->workers; own < edges->workers + edges->summary.jobs; own++) {
    for (size_t i = 0; i < SHARDS; i++)
      if (own->outboxes[i].count)
        deliver(edges, own, i);
    free_outboxes(own);
  }
}

xg_error *xg_edges_include(xg_edges *edges, uint32_t caller, uint32_t callee) {
  xg_edge_table *table = &edges->workers->table;
  return xg_edge_table_include(table, xg_pair(caller, callee))
             ? NULL
             : g_steal_pointer(&table->store.error);
}

xg_error *xg_edges_summarize(xg_edges *edges, xg_registry *registry, xg_profile *profile) {
  xg_summary *summary = &edges->summary;
  summary->function_count = xg_registry_count(registry);
  summary->selection =
      (xg_selection){profile->percentiles, profile->percentile_count, edges->options.histograms};
  for (unsigned i = 0; i < summary->jobs; i++)
    summary->samples += edges->workers[i].seen;
  deliver_all(edges);
  xg_error *error = NULL;
  for (unsigned i = 0; i < summary->table_count && !error; i++)
    error = xg_series_store_finish(&edges->tables[i]->store);
  profile->stats = XG_HAS_ALL_STATS;
  profile->has_self_med = edges->options.histograms;
  return error ? error : xg_summarize(summary, registry, profile);
}

uint32_t xg_edges_function_index(const xg_edges *edges, uint32_t function) {
  return edges->summary.index_in_profile[function];
}

xg_error *xg_edges_count_ranges(const xg_edges *edges, uint32_t function, xg_duration_range *ranges,
                                size_t count) {
  return xg_summary_count_ranges(&edges->summary, function, ranges, count);
}

#include "replay/collection.h"

#include "support/containers/array.h"
#include "support/limits.h"

#include <pthread.h>

enum { OWN_TALLIES = 8192, SHARDS = 16, PARCEL_SAMPLES = 128, BYPASS_BATCHES = 32 };

/* Samples on their way to a shard, gathered so that its lock is taken rarely. */
typedef struct {
  xg_sample samples[PARCEL_SAMPLES];
  size_t count;
} parcel;

typedef struct {
  xg_samples samples;
  xg_collector collector;
  parcel *parcels;            /* one for each shard, once any is needed */
  unsigned batches_to_bypass; /* its own collector, which lately had room for next to nothing */
  uint64_t taken;
  char gap[2 * XG_CACHE_LINE];
} worker_state;

typedef struct {
  pthread_mutex_t lock;
  xg_collector collector;
  char gap[2 * XG_CACHE_LINE];
} shard;

struct xg_collection {
  worker_state *workers;
  unsigned worker_count;
  bool keeps_self_times;
  shard shards[SHARDS];
  xg_collector *collectors[XG_MAX_JOBS + SHARDS];
};

xg_collection *xg_collection_create(unsigned workers, size_t memory, bool keeps_self_times) {
  xg_collection *collection = g_new0(xg_collection, 1);
  collection->workers = g_new0(worker_state, workers);
  collection->worker_count = workers;
  collection->keeps_self_times = keeps_self_times;
  for (unsigned i = 0; i < workers; i++) {
    collection->collectors[i] = &collection->workers[i].collector;
    *collection->collectors[i] =
        (xg_collector){.store.budget = memory / workers, .most_tallies = OWN_TALLIES};
  }
  for (unsigned i = 0; i < SHARDS; i++) {
    /* With some slack, as the shards do not fill evenly. The profile has the exact limit. */
    collection->shards[i] = (shard){.lock = PTHREAD_MUTEX_INITIALIZER,
                                    .collector = {.store.budget = memory / SHARDS,
                                                  .most_tallies = XG_MAX_EDGES / (SHARDS - 1)}};
    collection->collectors[workers + i] = &collection->shards[i].collector;
  }
  return collection;
}

void xg_collection_free(xg_collection *collection) {
  if (!collection)
    return;
  for (unsigned i = 0; i < collection->worker_count + SHARDS; i++)
    xg_collector_clear(collection->collectors[i]);
  for (unsigned i = 0; i < collection->worker_count; i++) {
    xg_samples_clear(&collection->workers[i].samples);
    g_free(collection->workers[i].parcels);
  }
  g_free(collection->workers);
  g_free(collection);
}

xg_error *xg_collection_lend(xg_collection *collection, unsigned worker, xg_samples **samples) {
  *samples = &collection->workers[worker].samples;
  return g_steal_pointer(&collection->workers[worker].collector.store.error);
}

static void deliver(xg_collection *collection, worker_state *worker, size_t index) {
  shard *target = &collection->shards[index];
  parcel *sent = &worker->parcels[index];
  pthread_mutex_lock(&target->lock);
  bool full = xg_collector_take_cold(&target->collector, sent->samples, sent->count) > 0;
  xg_error *error = g_steal_pointer(&target->collector.store.error);
  pthread_mutex_unlock(&target->lock);
  sent->count = 0;
  xg_series_store_fail(&worker->collector.store, error || !full ? error : xg_fail_too_many_edges());
}

static void send_to_shards(xg_collection *collection, worker_state *worker, size_t count) {
  if (!worker->parcels)
    worker->parcels = g_new0(parcel, SHARDS);
  for (const xg_sample *sample = worker->samples.ended; count > 0; sample++, count--) {
    size_t index = xg_hash(sample->edge) / (UINT32_MAX / SHARDS + 1); /* slots use the low bits */
    parcel *next = &worker->parcels[index];
    next->samples[next->count++] = *sample;
    if (next->count == PARCEL_SAMPLES)
      deliver(collection, worker, index);
  }
}

void xg_collection_take(xg_collection *collection, unsigned worker) {
  worker_state *state = &collection->workers[worker];
  xg_samples *samples = &state->samples;
  if (collection->keeps_self_times)
    xg_collector_take_self_times(&state->collector, samples->ended, samples->ended_count);
  size_t left = samples->ended_count;
  if (state->batches_to_bypass) {
    state->batches_to_bypass--;
  } else {
    left = xg_collector_take(&state->collector, samples->ended, samples->ended_count);
    state->batches_to_bypass =
        left > samples->ended_count - samples->ended_count / 8 ? BYPASS_BATCHES : 0;
  }
  if (left)
    send_to_shards(collection, state, left);
  xg_collector_take_open(&state->collector, samples->open, samples->open_count);
  state->taken += samples->ended_count;
  samples->ended_count = samples->open_count = 0;
}

xg_error *xg_collection_finish(xg_collection *collection, xg_collected *collected) {
  *collected = (xg_collected){collection->collectors, collection->worker_count + SHARDS, 0};
  for (unsigned i = 0; i < collection->worker_count; i++) {
    collected->samples += collection->workers[i].taken;
    for (size_t j = 0; collection->workers[i].parcels && j < SHARDS; j++)
      deliver(collection, &collection->workers[i], j);
  }
  xg_error *error = NULL;
  for (unsigned i = 0; i < collected->count && !error; i++)
    error = xg_series_store_finish(&collection->collectors[i]->store);
  return error;
}

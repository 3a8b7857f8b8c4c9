#include "replay/collector.h"

#include "support/array.h"
#include "support/limits.h"

#include <string.h>

/* A collision costs a mispredicted branch, so a table is kept sparse while it fits in the cache. */
enum { FIRST_SLOTS = 1 << 10, SPARSE_SLOTS = 1 << 16, SPARSE_FACTOR = 16 };

static size_t free_slot(const xg_collector *collector, uint64_t edge) {
  size_t slot = xg_hash(edge) & collector->slot_mask;
  while (collector->slots[slot])
    slot = (slot + 1) & collector->slot_mask;
  return slot;
}

static bool make_room_for_tally(xg_collector *collector) {
  if (!XG_RESERVE(collector->tallies, collector->tally_capacity, collector->tally_count + 2))
    return false;
  if (!collector->tally_count)
    collector->tallies[collector->tally_count++] = (xg_tally){0};
  size_t slots = collector->slot_mask + 1;
  if (collector->tally_count * (slots < SPARSE_SLOTS ? SPARSE_FACTOR : 3) < slots)
    return true;
  slots = MAX(FIRST_SLOTS, 2 * slots);
  uint32_t *larger = g_try_new0(uint32_t, slots);
  if (!larger)
    return false;
  g_free(collector->slots);
  collector->slots = larger;
  collector->slot_mask = slots - 1;
  for (size_t i = 1; i < collector->tally_count; i++)
    larger[free_slot(collector, collector->tallies[i].edge)] = (uint32_t)i;
  return true;
}

/* NULL after a failure. */
static xg_tally *find_or_add_tally(xg_collector *collector, uint64_t edge) {
  size_t slot = xg_hash(edge) & collector->slot_mask;
  for (; collector->slots[slot]; slot = (slot + 1) & collector->slot_mask)
    if (collector->tallies[collector->slots[slot]].edge == edge)
      return &collector->tallies[collector->slots[slot]];
  if (collector->tally_count > XG_MAX_EDGES) {
    xg_series_store_fail(&collector->store,
                         xg_fail("more than %d edges, which is the limit", XG_MAX_EDGES));
    return NULL;
  }
  if (!make_room_for_tally(collector)) {
    xg_series_store_fail(&collector->store, xg_fail_memory());
    return NULL;
  }
  collector->slots[free_slot(collector, edge)] = (uint32_t)collector->tally_count;
  collector->tallies[collector->tally_count] = (xg_tally){.edge = edge};
  return &collector->tallies[collector->tally_count++];
}

static void take_durations(xg_collector *collector, const xg_sample *sample, const xg_sample *end) {
  for (; sample < end; sample++) {
    xg_tally *tally =
        &collector->tallies[collector->slots[xg_hash(sample->edge) & collector->slot_mask]];
    if (G_UNLIKELY(tally->edge != sample->edge)) {
      tally = find_or_add_tally(collector, sample->edge);
      if (!tally)
        return;
    }
    tally->self += sample->self;
    tally->total += sample->total;
    xg_series_add(&tally->durations, &collector->store, sample->duration);
  }
}

static void take_self_times(xg_collector *collector, const xg_sample *sample,
                            const xg_sample *end) {
  for (; sample < end; sample++) {
    size_t function = (uint32_t)sample->edge, known = collector->self_time_capacity;
    if (G_UNLIKELY(function >= known)) {
      if (!XG_RESERVE(collector->self_times, collector->self_time_capacity, function + 1)) {
        xg_series_store_fail(&collector->store, xg_fail_memory());
        return;
      }
      memset(collector->self_times + known, 0,
             (collector->self_time_capacity - known) * sizeof(xg_series));
    }
    xg_series_add(&collector->self_times[function], &collector->store, sample->self);
  }
}

static void take_open(xg_collector *collector, const xg_sample *sample) {
  xg_tally *tally = find_or_add_tally(collector, sample->edge);
  if (!tally)
    return;
  tally->total += sample->total;
  if (!collector->open_edges)
    collector->open_edges = g_array_new(FALSE, FALSE, sizeof sample->edge);
  g_array_append_vals(collector->open_edges, &sample->edge, 1);
}

void xg_collector_take(xg_collector *collector, xg_samples *samples) {
  if (!collector->slots && !make_room_for_tally(collector))
    xg_series_store_fail(&collector->store, xg_fail_memory());
  if (!collector->store.error && samples->ended_count) {
    take_durations(collector, samples->ended, samples->ended + samples->ended_count);
    if (collector->keeps_self_times)
      take_self_times(collector, samples->ended, samples->ended + samples->ended_count);
  }
  for (size_t i = 0; i < samples->open_count && !collector->store.error; i++)
    take_open(collector, &samples->open[i]);
  collector->sample_count += samples->ended_count;
  samples->ended_count = samples->open_count = 0;
}

void xg_collector_clear(xg_collector *collector) {
  for (size_t i = 0; i < collector->tally_count; i++)
    xg_series_clear(&collector->tallies[i].durations);
  for (size_t i = 0; i < collector->self_time_capacity; i++)
    xg_series_clear(&collector->self_times[i]);
  g_free(collector->tallies);
  g_free(collector->slots);
  g_free(collector->self_times);
  if (collector->open_edges)
    g_array_unref(collector->open_edges);
  xg_series_store_clear(&collector->store);
}

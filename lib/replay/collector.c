#include "replay/collector.h"

#include "support/containers/array.h"

#include <stdlib.h>
#include <string.h>

/* A collision costs a mispredicted branch, so a table is kept sparse while it fits in the cache. */
enum { FIRST_SLOTS = 1 << 10, SPARSE_SLOTS = 1 << 17, SPARSE_FACTOR = 16 };

static size_t free_slot(const xg_collector *collector, uint64_t edge) {
  size_t slot = xg_hash(edge) & collector->slot_mask;
  while (collector->slots[slot])
    slot = (slot + 1) & collector->slot_mask;
  return slot;
}

/* Not XG_RESERVE, since each tally must lie within one cache line. */
static bool grow_tallies(xg_collector *collector) {
  size_t capacity = MAX(2 * collector->tally_capacity, FIRST_SLOTS / SPARSE_FACTOR);
  xg_tally *tallies = aligned_alloc(XG_CACHE_LINE, capacity * sizeof *tallies);
  if (!tallies)
    return false;
  xg_use_huge_pages(tallies, capacity * sizeof *tallies);
  if (collector->tallies)
    memcpy(tallies, collector->tallies, collector->tally_count * sizeof *tallies);
  free(collector->tallies);
  collector->tallies = tallies;
  collector->tally_capacity = capacity;
  return true;
}

static bool make_room_for_tally(xg_collector *collector) {
  if (collector->tally_count + 2 > collector->tally_capacity && !grow_tallies(collector))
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
  xg_use_huge_pages(larger, slots * sizeof *larger);
  g_free(collector->slots);
  collector->slots = larger;
  collector->slot_mask = slots - 1;
  for (size_t i = 1; i < collector->tally_count; i++)
    larger[free_slot(collector, collector->tallies[i].edge)] = (uint32_t)i;
  return true;
}

static bool is_ready(xg_collector *collector) {
  if (!collector->slots && !make_room_for_tally(collector))
    xg_series_store_fail(&collector->store, xg_fail_memory());
  return !collector->store.error;
}

/* NULL if there are `most` already, or after a failure. */
static xg_tally *find_or_add_tally(xg_collector *collector, uint64_t edge, size_t most) {
  size_t slot = xg_hash(edge) & collector->slot_mask;
  for (; collector->slots[slot]; slot = (slot + 1) & collector->slot_mask)
    if (collector->tallies[collector->slots[slot]].edge == edge)
      return &collector->tallies[collector->slots[slot]];
  if (collector->tally_count >= most)
    return NULL;
  if (!make_room_for_tally(collector)) {
    xg_series_store_fail(&collector->store, xg_fail_memory());
    return NULL;
  }
  collector->slots[free_slot(collector, edge)] = (uint32_t)collector->tally_count;
  collector->tallies[collector->tally_count] = (xg_tally){.edge = edge};
  return &collector->tallies[collector->tally_count++];
}

static inline void add_sums(xg_tally *tally, const xg_sample *sample) {
  tally->self += sample->self;
  tally->total += sample->total;
}

/* The hot loop, kept free of calls. It stops at the first sample that needs one, and returns it. */
G_GNUC_NO_INLINE static const xg_sample *
take_ordinary(const xg_collector *collector, const xg_sample *sample, const xg_sample *end) {
  xg_tally *const tallies = collector->tallies;
  const uint32_t *const slots = collector->slots;
  const size_t mask = collector->slot_mask;
  for (; sample < end; sample++) {
    size_t slot = xg_hash(sample->edge) & mask;
    xg_tally *tally = &tallies[slots[slot]];
    while (G_UNLIKELY(tally->edge != sample->edge)) {
      if (tally == tallies)
        return sample;
      slot = (slot + 1) & mask;
      tally = &tallies[slots[slot]];
    }
    if (G_UNLIKELY(!xg_series_try_add(&tally->durations, sample->duration)))
      return sample;
    add_sums(tally, sample);
  }
  return end;
}

size_t xg_collector_take(xg_collector *collector, xg_sample *samples, size_t count) {
  size_t left = 0;
  if (!count || !is_ready(collector))
    return 0;
  const xg_sample *end = samples + count;
  for (const xg_sample *sample = samples; (sample = take_ordinary(collector, sample, end)) < end;
       sample++) {
    xg_tally *tally = find_or_add_tally(collector, sample->edge, collector->most_tallies);
    if (tally) {
      add_sums(tally, sample);
      xg_series_add(&tally->durations, &collector->store, sample->duration);
    } else {
      samples[left++] = *sample;
    }
  }
  return left;
}

/* Each sample would wait for three misses in a row. Asking for all the slots, then the tallies,
 * then the lists lets the misses of each step overlap. */
size_t xg_collector_take_cold(xg_collector *collector, xg_sample *samples, size_t count) {
  if (!is_ready(collector))
    return 0;
  const uint32_t *slots = collector->slots;
  const size_t mask = collector->slot_mask;
  for (size_t i = 0; i < count; i++)
    __builtin_prefetch(&slots[xg_hash(samples[i].edge) & mask]);
  for (size_t i = 0; i < count; i++) {
    size_t slot = xg_hash(samples[i].edge);
    __builtin_prefetch(&collector->tallies[slots[slot & mask]], 1);
    __builtin_prefetch(&collector->tallies[slots[(slot + 1) & mask]]);
  }
  for (size_t i = 0; i < count; i++) {
    size_t slot = xg_hash(samples[i].edge);
    slot += collector->tallies[slots[slot & mask]].edge != samples[i].edge;
    const xg_series *series = &collector->tallies[slots[slot & mask]].durations;
    __builtin_prefetch((const void *)((uintptr_t)series->values + series->size * sizeof(uint32_t)),
                       1);
  }
  return xg_collector_take(collector, samples, count);
}

void xg_collector_take_self_times(xg_collector *collector, const xg_sample *samples, size_t count) {
  for (size_t i = 0; i < count; i++) {
    size_t function = (uint32_t)samples[i].edge, known = collector->self_time_capacity;
    if (G_UNLIKELY(function >= known)) {
      if (!XG_RESERVE(collector->self_times, collector->self_time_capacity, function + 1)) {
        xg_series_store_fail(&collector->store, xg_fail_memory());
        return;
      }
      memset(collector->self_times + known, 0,
             (collector->self_time_capacity - known) * sizeof(xg_series));
    }
    xg_series_add(&collector->self_times[function], &collector->store, samples[i].self);
  }
}

void xg_collector_take_open(xg_collector *collector, const xg_sample *samples, size_t count) {
  for (size_t i = 0; i < count && is_ready(collector); i++) {
    xg_tally *tally = find_or_add_tally(collector, samples[i].edge, SIZE_MAX);
    if (!tally)
      return;
    tally->total += samples[i].total;
    if (!collector->open_edges)
      collector->open_edges = g_array_new(FALSE, FALSE, sizeof samples[i].edge);
    g_array_append_vals(collector->open_edges, &samples[i].edge, 1);
  }
}

void xg_collector_clear(xg_collector *collector) {
  free(collector->tallies);
  g_free(collector->slots);
  g_free(collector->self_times);
  if (collector->open_edges)
    g_array_unref(collector->open_edges);
  xg_series_store_clear(&collector->store);
}

#include "analyze/graph/edge_table.h"

#include "profile/profile.h"
#include "support/hints.h"

#include <stdlib.h>
#include <string.h>

/* A collision costs a mispredicted branch, so a table is kept sparse while it fits in the cache. */
enum { FIRST_SLOTS = 1 << 10, SPARSE_SLOTS = 1 << 17, SPARSE_FACTOR = 16 };
enum { MOST_ROWS = UINT32_MAX / sizeof(xg_edge_row) }; /* for the slots; far above XG_MAX_EDGES */

static inline xg_edge_row *row_in(const xg_edge_table *table, size_t slot) {
  return (xg_edge_row *)((char *)table->rows + table->slots[slot]);
}

static size_t free_slot(const xg_edge_table *table, uint64_t key) {
  size_t slot = xg_hash_to_bits(key, table->slot_bits);
  while (table->slots[slot])
    slot = (slot + 1) & table->slot_mask;
  return slot;
}

/* Not XG_RESERVE, since each row must lie within one cache line. */
static bool grow_rows(xg_edge_table *table) {
  size_t capacity = MAX(2 * table->row_capacity, FIRST_SLOTS / SPARSE_FACTOR);
  xg_edge_row *rows = aligned_alloc(XG_CACHE_LINE, capacity * sizeof *rows);
  if (!rows)
    return false;
  xg_use_huge_pages(rows, capacity * sizeof *rows);
  if (table->rows)
    memcpy(rows, table->rows, table->row_count * sizeof *rows);
  free(table->rows);
  table->rows = rows;
  table->row_capacity = capacity;
  return true;
}

static bool make_room_for_row(xg_edge_table *table) {
  if (table->row_count + 2 > table->row_capacity && !grow_rows(table))
    return false;
  if (!table->row_count)
    table->rows[table->row_count++] = (xg_edge_row){0};
  size_t slots = table->slot_mask + 1;
  if (table->row_count * (slots < SPARSE_SLOTS ? SPARSE_FACTOR : 3) < slots)
    return true;
  slots = MAX(FIRST_SLOTS, 2 * slots);
  uint32_t *larger = g_try_new0(uint32_t, slots);
  if (!larger)
    return false;
  xg_use_huge_pages(larger, slots * sizeof *larger);
  g_free(table->slots);
  table->slots = larger;
  table->slot_mask = slots - 1;
  table->slot_bits = g_bit_storage(table->slot_mask);
  for (size_t i = 1; i < table->row_count; i++)
    larger[free_slot(table, table->rows[i].key)] = (uint32_t)(i * sizeof(xg_edge_row));
  return true;
}

static bool is_ready(xg_edge_table *table) {
  if (!table->slots && !make_room_for_row(table))
    xg_series_store_fail(&table->store, xg_fail_memory());
  return !table->store.error;
}

/* NULL if there are `most` already, or after a failure. */
static xg_edge_row *find_or_add_row(xg_edge_table *table, uint64_t key, size_t most) {
  size_t slot = xg_hash_to_bits(key, table->slot_bits);
  for (; table->slots[slot]; slot = (slot + 1) & table->slot_mask)
    if (row_in(table, slot)->key == key)
      return row_in(table, slot);
  if (table->row_count >= most)
    return NULL;
  if (!make_room_for_row(table)) {
    xg_series_store_fail(&table->store, xg_fail_memory());
    return NULL;
  }
  table->slots[free_slot(table, key)] = (uint32_t)(table->row_count * sizeof(xg_edge_row));
  table->rows[table->row_count] = (xg_edge_row){.key = key};
  return &table->rows[table->row_count++];
}

static inline void add_sums(xg_edge_row *row, xg_sample sample) {
  row->self += sample.self;
  if (XG_UNLIKELY(xg_key_flags(sample.key) & XG_RECURSIVE))
    row->to_total -= sample.duration;
}

/* NULL if the sample needs memory. */
XG_ALWAYS_INLINE xg_edge_row *try_count(const xg_edge_table *table, uint64_t key,
                                        uint64_t duration) {
  size_t slot = xg_hash_to_bits(key, table->slot_bits);
  xg_edge_row *row = row_in(table, slot);
  while (XG_UNLIKELY(row->key != key)) {
    if (!row->key)
      return NULL;
    row = row_in(table, ++slot & table->slot_mask);
  }
  return XG_LIKELY(xg_series_try_add(&row->durations, duration)) ? row : NULL;
}

const xg_call *xg_edge_table_take_ordinary(xg_edge_table *table, const xg_call *call,
                                           const xg_call *end) {
  const xg_edge_table held = {.rows = table->rows,
                              .slots = table->slots,
                              .slot_mask = table->slot_mask,
                              .slot_bits = table->slot_bits};
  for (xg_edge_row *row; held.slots && call < end; call++) {
    if (XG_LIKELY(!call->flags)) {
      if (!(row = try_count(&held, xg_pair(call->caller, call->function), call->duration)))
        break;
      row->self += call->self;
    } else {
      if (call->flags & XG_NO_SAMPLE ||
          !(row = try_count(&held, xg_edge_key(call), call->duration)))
        break;
      add_sums(row, xg_sample_of(call));
    }
  }
  return call;
}

bool xg_edge_table_take(xg_edge_table *table, xg_sample sample) {
  if (!is_ready(table))
    return true;
  xg_edge_row *row = find_or_add_row(table, sample.key, table->most_rows);
  if (!row)
    return false;
  add_sums(row, sample);
  xg_series_add(&row->durations, &table->store, sample.duration);
  return true;
}

xg_edge_row *xg_edge_table_include(xg_edge_table *table, uint64_t key) {
  xg_edge_row *row = is_ready(table) ? find_or_add_row(table, key, MOST_ROWS) : NULL;
  if (!row)
    xg_series_store_fail(&table->store, xg_fail_too_many_edges());
  return row;
}

void xg_edge_table_take_open(xg_edge_table *table, const xg_call *call) {
  xg_edge_row *row = xg_edge_table_include(table, xg_edge_key(call));
  if (!row || !XG_ROOM_FOR(table->open_keys, 1)) {
    xg_series_store_fail(&table->store, xg_fail_memory());
    return;
  }
  if (call->flags & XG_UNTIMED) {
    row->to_total += call->self;
  } else {
    row->self += call->self;
    row->to_total += call->flags & XG_RECURSIVE ? 0 : call->duration;
  }
  table->open_keys.items[table->open_keys.count++] = row->key;
}

void xg_edge_table_clear(xg_edge_table *table) {
  free(table->rows);
  g_free(table->slots);
  g_free(table->functions);
  g_free(table->open_keys.items);
  xg_series_store_clear(&table->store);
}

/* A map from 64-bit keys to nonzero indexes, for the replay's per-record lookups. */
#ifndef XG_SUPPORT_CONTAINERS_INDEX_H
#define XG_SUPPORT_CONTAINERS_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t key;
  uint32_t value;
} xg_index_slot;

/* Zeroed is empty. */
typedef struct {
  xg_index_slot *slots;
  size_t mask, count;
} xg_index;

static inline uint64_t xg_pair(uint32_t high, uint32_t low) {
  return (uint64_t)high << 32 | low;
}

static inline size_t xg_hash(uint64_t key) {
  return (size_t)((key ^ key >> 29) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

/* Cheaper, for a table that knows its size as a power of two. */
static inline size_t xg_hash_to_bits(uint64_t key, unsigned bits) {
  return (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
}

/* 0 if the key is absent. */
static inline uint32_t xg_index_find(const xg_index *index, uint64_t key) {
  if (!index->slots)
    return 0;
  size_t at = xg_hash(key) & index->mask;
  while (index->slots[at].key != key && index->slots[at].value)
    at = (at + 1) & index->mask;
  return index->slots[at].value;
}

/* The key must be absent. False if memory ran out. */
bool xg_index_add(xg_index *index, uint64_t key, uint32_t value);
/* The key's value, which becomes `fresh` if it had none. 0 if memory ran out. */
uint32_t xg_index_find_or_add(xg_index *index, uint64_t key, uint32_t fresh);
void xg_index_clear(xg_index *index);

/* Rows of one type, found by key, in the order that they were added. Zeroed is empty. */
typedef struct {
  void *rows;
  size_t count, capacity;
  xg_index numbers;
} xg_keyed;

void *xg_keyed_add(xg_keyed *keyed, uint64_t key, size_t row_size);
void xg_keyed_clear(xg_keyed *keyed);

/* Finds the key's row, or adds a zeroed one, which may move the others. NULL if memory ran out. */
static inline void *xg_keyed_row(xg_keyed *keyed, uint64_t key, size_t row_size) {
  uint32_t number = xg_index_find(&keyed->numbers, key);
  return number ? (char *)keyed->rows + (number - 1) * row_size
                : xg_keyed_add(keyed, key, row_size);
}

#endif

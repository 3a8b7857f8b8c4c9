#include "support/containers/index.h"

#include "support/containers/array.h"

#include <glib.h>
#include <string.h>

static void place(xg_index *index, xg_index_slot slot) {
  size_t at = xg_hash(slot.key) & index->mask;
  while (index->slots[at].value)
    at = (at + 1) & index->mask;
  index->slots[at] = slot;
}

static bool grow(xg_index *index) {
  size_t size = index->slots ? 2 * (index->mask + 1) : 16;
  xg_index larger = {g_try_new0(xg_index_slot, size), size - 1, index->count};
  if (!larger.slots)
    return false;
  for (size_t i = 0; index->slots && i <= index->mask; i++)
    if (index->slots[i].value)
      place(&larger, index->slots[i]);
  g_free(index->slots);
  *index = larger;
  return true;
}

bool xg_index_add(xg_index *index, uint64_t key, uint32_t value) {
  if ((!index->slots || 2 * index->count > index->mask) && !grow(index))
    return false;
  place(index, (xg_index_slot){key, value});
  index->count++;
  return true;
}

void xg_index_clear(xg_index *index) {
  g_free(index->slots);
  *index = (xg_index){0};
}

uint32_t xg_index_find_or_add(xg_index *index, uint64_t key, uint32_t fresh) {
  uint32_t known = xg_index_find(index, key);
  return known ? known : xg_index_add(index, key, fresh) ? fresh : 0;
}

void *xg_keyed_add(xg_keyed *keyed, uint64_t key, size_t row_size) {
  if ((keyed->count == keyed->capacity &&
       !xg_grow(&keyed->rows, &keyed->capacity, keyed->count + 1, row_size)) ||
      !xg_index_add(&keyed->numbers, key, (uint32_t)keyed->count + 1))
    return NULL;
  return memset((char *)keyed->rows + keyed->count++ * row_size, 0, row_size);
}

void xg_keyed_clear(xg_keyed *keyed) {
  g_free(keyed->rows);
  xg_index_clear(&keyed->numbers);
  *keyed = (xg_keyed){0};
}

#include "support/containers/index.h"

#include <glib.h>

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

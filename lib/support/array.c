#include "support/array.h"

#include <glib.h>
#include <string.h>

bool xg_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
  void *items;
  memcpy(&items, items_address, sizeof items);
  size_t larger = MAX(MAX(needed, 2 * *capacity), 8);
  items = g_try_realloc_n(items, larger, item_size);
  if (!items)
    return false;
  memcpy(items_address, &items, sizeof items);
  *capacity = larger;
  return true;
}

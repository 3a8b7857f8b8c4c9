#include "support/containers/array.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void xg_use_huge_pages(void *items, size_t size) {
  /* The hint covers the whole mapping, since realloc cannot move one that madvise has split in two.
   */
  size_t lead = (uintptr_t)items % (size_t)getpagesize();
  if (items && size >= 2 * (size_t)XG_HUGE_PAGE)
    madvise((char *)items - lead, size + lead, MADV_HUGEPAGE);
}

void *xg_new_large(size_t count, size_t item_size) {
  void *items = g_try_malloc0_n(count + 1, item_size);
  xg_use_huge_pages(items, count * item_size);
  return items;
}

bool xg_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
  void *items;
  memcpy(&items, items_address, sizeof items);
  size_t larger = MAX(MAX(needed, 2 * *capacity), 8);
  items = g_try_realloc_n(items, larger, item_size);
  if (!items)
    return false;
  xg_use_huge_pages(items, larger * item_size);
  memcpy(items_address, &items, sizeof items);
  *capacity = larger;
  return true;
}

bool xg_grow_zeroed(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
  size_t known = *capacity;
  if (!xg_grow(items_address, capacity, needed, item_size))
    return false;
  char *items;
  memcpy(&items, items_address, sizeof items);
  memset(items + known * item_size, 0, (*capacity - known) * item_size);
  return true;
}

bool xg_grow_afresh(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
  void *items;
  memcpy(&items, items_address, sizeof items);
  g_free(items);
  *capacity = needed + needed / 2;
  items = g_try_malloc_n(*capacity, item_size);
  *capacity = items ? *capacity : 0;
  memcpy(items_address, &items, sizeof items);
  return items;
}

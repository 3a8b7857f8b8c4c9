#include "support/containers/pool.h"

#include "support/containers/array.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_BLOCK = 1 << (XG_POOL_CLASSES - 1), LARGEST_SLAB = 1 << 22 };

static void *own(xg_pool *pool, void *memory) {
  if (!pool->owned)
    pool->owned = g_hash_table_new_full(NULL, NULL, free, NULL);
  if (memory)
    g_hash_table_add(pool->owned, memory);
  return memory;
}

static void **spare_list(xg_pool *pool, size_t size) {
  return &pool->spare[g_bit_nth_lsf(size, -1)];
}

static void *take(xg_pool *pool, size_t size) {
  if (size > LARGEST_BLOCK)
    return own(pool, malloc(size));
  void **spare = spare_list(pool, size), *block = *spare;
  if (block) {
    *spare = *(void **)block;
    return block;
  }
  if ((size_t)(pool->end - pool->next) < size) {
    /* A small trace needs only the first. After that, huge pages cost less than faults would. */
    size_t slab_size = pool->next ? LARGEST_SLAB : LARGEST_BLOCK;
    char *slab = own(pool, aligned_alloc(MIN(slab_size, XG_HUGE_PAGE), slab_size));
    if (!slab)
      return NULL;
    xg_use_huge_pages(slab, slab_size);
    pool->next = slab;
    pool->end = slab + slab_size;
  }
  pool->next += size;
  return pool->next - size;
}

void *xg_pool_grow(xg_pool *pool, void *block, size_t old_size, size_t size) {
  void *larger = take(pool, size);
  if (!larger || !old_size)
    return larger;
  memcpy(larger, block, old_size);
  if (old_size > LARGEST_BLOCK) {
    g_hash_table_remove(pool->owned, block);
  } else {
    *(void **)block = *spare_list(pool, old_size);
    *spare_list(pool, old_size) = block;
  }
  return larger;
}

void xg_pool_clear(xg_pool *pool) {
  if (pool->owned)
    g_hash_table_unref(pool->owned);
  *pool = (xg_pool){0};
}

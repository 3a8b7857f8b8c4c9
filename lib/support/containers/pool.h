/* Blocks of 2^n bytes for one thread, all released at once. With a million edges, malloc and free
 * would cost more than the replay. */
#ifndef XG_SUPPORT_CONTAINERS_POOL_H
#define XG_SUPPORT_CONTAINERS_POOL_H

#include <glib.h>
#include <stddef.h>

enum { XG_POOL_CLASSES = 17 }; /* larger blocks come from malloc */

/* Zeroed is empty. */
typedef struct {
  void *spare[XG_POOL_CLASSES]; /* lists of blocks that were given back */
  char *next, *end;             /* what is left of the newest slab */
  GHashTable *owned;            /* slabs and large blocks */
} xg_pool;

/* Like realloc, and NULL if memory ran out. Sizes are powers of two from 32; `old_size` may be 0.
 */
void *xg_pool_grow(xg_pool *pool, void *block, size_t old_size, size_t size);
void xg_pool_clear(xg_pool *pool);

#endif

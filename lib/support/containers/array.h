/* Growing the arrays whose size follows the input. GArray would abort when memory runs out. */
#ifndef XG_SUPPORT_CONTAINERS_ARRAY_H
#define XG_SUPPORT_CONTAINERS_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

bool xg_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items, to be released with g_free. False if memory ran out. */
#define XG_RESERVE(items, capacity, needed)                                                        \
  ((needed) <= (capacity) || xg_grow(&(items), &(capacity), (needed), sizeof *(items)))

bool xg_grow_zeroed(void *items_address, size_t *capacity, size_t needed, size_t item_size);

/* The same for a table, whose whole capacity is in use and begins as zero. */
#define XG_COVER(items, capacity, needed)                                                          \
  ((needed) <= (capacity) || xg_grow_zeroed(&(items), &(capacity), (needed), sizeof *(items)))

bool xg_grow_afresh(void *items_address, size_t *capacity, size_t needed, size_t item_size);

/* The same, but the contents may be lost. That saves copying, which would touch pages that are
 * never used. */
#define XG_RENEW(items, capacity, needed)                                                          \
  ((needed) <= (capacity) || xg_grow_afresh(&(items), &(capacity), (needed), sizeof *(items)))

/* An array with its length. Zeroed is empty; release `items` with g_free. */
#define XG_LIST(type)                                                                              \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  } /* NOLINT(*-parentheses) */
#define XG_ROOM_FOR(list, more) XG_RESERVE((list).items, (list).capacity, (list).count + (more))

enum { XG_CACHE_LINE = 64, XG_HUGE_PAGE = 1 << 21 };

/* A hint for an array of several huge pages, which saves most of its page faults and TLB misses. */
void xg_use_huge_pages(void *items, size_t size);

/* A zeroed array with that hint, to be released with g_free. NULL only if memory ran out. */
void *xg_new_large(size_t count, size_t item_size);

/* For qsort: -1, 0 or 1. */
#define XG_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif

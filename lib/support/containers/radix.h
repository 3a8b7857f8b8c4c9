/* Sorting by whole numbers, for the steps where a million edges would wait for qsort. */
#ifndef XG_SUPPORT_CONTAINERS_RADIX_H
#define XG_SUPPORT_CONTAINERS_RADIX_H

#include <stdint.h>

typedef struct {
  uint64_t key;
  uint32_t value;
} xg_sort_item;

/* Stable, and ascending. `items` has room for twice `count`; returns the half that has them. */
xg_sort_item *xg_radix_sort(xg_sort_item *items, uint32_t count);

#endif

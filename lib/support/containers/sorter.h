/* A stable sort of fixed-size records that need not fit in memory. It is fastest on input that
 * consists of long ascending stretches, as the threads of a trace do. */
#ifndef XG_SUPPORT_CONTAINERS_SORTER_H
#define XG_SUPPORT_CONTAINERS_SORTER_H

#include "support/error.h"

#include <stdint.h>

typedef struct xg_sorter xg_sorter;

/* A good number of records to hold at once. */
enum { XG_SORTER_ROOM = 1 << 19 };

/* Holds `room` records in memory, and the rest in a scratch file. */
xg_sorter *xg_sorter_create(size_t record_size, GCompareFunc compare, size_t room);
void xg_sorter_free(xg_sorter *sorter);

/* Only before the first rewind. */
xg_error *xg_sorter_add(xg_sorter *sorter, const void *record);
uint64_t xg_sorter_count(const xg_sorter *sorter);
/* Goes to the least record. Needed before every pass, the first too. */
xg_error *xg_sorter_rewind(xg_sorter *sorter);
/* *record is NULL after the last. It lives until the next call. */
xg_error *xg_sorter_next(xg_sorter *sorter, const void **record);

#endif

/* Every duration of one edge, kept exactly and in little memory.
 *
 * Short durations repeat, so they are counted in a window of one byte per value, which widens as
 * soon as that is cheaper than listing them. The others are listed. Once a store has used up its
 * budget, lists go to a scratch file. */
#ifndef XG_PROFILE_SERIES_H
#define XG_PROFILE_SERIES_H

#include "support/containers/pool.h"
#include "support/error.h"
#include "support/hints.h"

#include <stdint.h>

/* What the series of one thread share. It owns their memory. */
typedef struct {
  xg_pool pool;
  size_t budget, used; /* bytes */
  xg_error *error;     /* the first failure; samples were lost after it */
  int fd;              /* valid once there is a `pending` buffer */
  uint64_t flushed;    /* bytes in the file */
  GByteArray *pending; /* bytes that follow them */
} xg_series_store;

/* Zeroed is empty. */
typedef struct {
  uint8_t *counts; /* of the values below `width`, modulo 256 */
  uint32_t *values;
  size_t width;
  uint32_t size, capacity;
  struct xg_series_overflow *overflow;
} xg_series;

/* False if the value needs more than a store. */
static inline bool xg_series_try_add(xg_series *series, uint64_t value) {
  if (XG_LIKELY(value < series->width)) {
    uint8_t *const count = &series->counts[value];
    if (XG_LIKELY(++*count))
      return true;
    *count = UINT8_MAX;
    return false;
  }
  if (XG_UNLIKELY(series->size == series->capacity || value > UINT32_MAX))
    return false;
  series->values[series->size++] = (uint32_t)value;
  return true;
}

void xg_series_add_slowly(xg_series *series, xg_series_store *store, uint64_t value);

static inline void xg_series_add(xg_series *series, xg_series_store *store, uint64_t value) {
  if (!xg_series_try_add(series, value))
    xg_series_add_slowly(series, store, value);
}

/* Keeps the error, unless there is one already. Accepts NULL. */
void xg_series_store_fail(xg_series_store *store, xg_error *error);
/* Makes the store's series readable, and hands over its error. */
xg_error *xg_series_store_finish(xg_series_store *store);
void xg_series_store_clear(xg_series_store *store);

/* A series comes in parts of three forms. Each sample of a part stands for `weight` calls. */
typedef struct {
  void (*counted)(void *context, const uint8_t *counts, size_t width, uint64_t weight);
  void (*listed)(void *context, const uint32_t *values, size_t count, uint64_t weight);
  void (*wide)(void *context, const uint64_t *values, size_t count);
} xg_series_visitor;

/* Safe from several threads. */
xg_error *xg_series_visit(const xg_series *series, const xg_series_visitor *visitor, void *context);

/* Whether `values` is all there is. */
static inline bool xg_series_is_one_list(const xg_series *series) {
  return !series->width && !series->overflow;
}

#endif

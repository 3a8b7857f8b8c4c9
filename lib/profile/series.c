#include "profile/series.h"

#include "support/scratch.h"

#include <string.h>
#include <unistd.h>

enum {
  FIRST_CAPACITY = 16,  /* one cache line */
  WORTH_COUNTING = 64,  /* shorter lists are neither counted nor spilled */
  TELLING_VALUES = 255, /* enough of a list to choose a window by */
  LONGEST_LIST = 1 << 26,
  WIDEST_WINDOW_BITS = 22,
  WINDOW_BYTES_PER_SAMPLE = 16, /* above a listed sample's 4, since more samples will come */
  SPILL_BUFFER_BYTES = 1 << 18,
  READ_BACK_VALUES = 8192,
};

/* Where a spilled list is. In the file, each list is followed by the place of the one before. */
typedef struct {
  uint64_t offset, count;
} spilled_list;

struct xg_series_overflow {
  xg_series carries; /* a value for each time that its count wrapped */
  uint64_t *wide;    /* values above 32 bits */
  size_t wide_count, wide_capacity;
  spilled_list last_spilled;
  const xg_series_store *store;
};

void xg_series_store_fail(xg_series_store *store, xg_error *error) {
  if (store->error)
    xg_error_free(error);
  else
    store->error = error;
}

/* NULL after a failure. */
static struct xg_series_overflow *overflow_of(xg_series *series, xg_series_store *store) {
  if (series->overflow)
    return series->overflow;
  size_t size = (size_t)1 << g_bit_storage(sizeof *series->overflow - 1);
  series->overflow = xg_pool_grow(&store->pool, NULL, 0, size);
  if (series->overflow)
    *series->overflow = (struct xg_series_overflow){.store = store};
  else
    xg_series_store_fail(store, xg_fail_memory());
  return series->overflow;
}

static void carry(xg_series *series, xg_series_store *store, uint32_t value) {
  series->counts[value] = 0;
  if (overflow_of(series, store))
    xg_series_add(&series->overflow->carries, store, value);
}

static void add_wide(xg_series *series, xg_series_store *store, uint64_t value) {
  struct xg_series_overflow *overflow = overflow_of(series, store);
  if (!overflow)
    return;
  if (overflow->wide_count == overflow->wide_capacity) {
    size_t capacity = MAX(2 * overflow->wide_capacity, FIRST_CAPACITY);
    uint64_t *wide = xg_pool_grow(&store->pool, overflow->wide,
                                  overflow->wide_capacity * sizeof value, capacity * sizeof value);
    if (!wide) {
      xg_series_store_fail(store, xg_fail_memory());
      return;
    }
    overflow->wide = wide;
    overflow->wide_capacity = capacity;
  }
  overflow->wide[overflow->wide_count++] = value;
}

/* The widest window that holds enough of the listed values to be worth its memory. */
static uint32_t best_width(const xg_series *series) {
  size_t by_bits[33] = {0};
  const uint32_t step = 1 + series->size / TELLING_VALUES;
  for (uint32_t i = 0; i < series->size; i += step)
    by_bits[32 - __builtin_clz(series->values[i] | 63)] += step;
  uint32_t best = series->width;
  size_t gained = 0;
  for (unsigned bits = 6; bits <= WIDEST_WINDOW_BITS; bits++) {
    gained += by_bits[bits];
    uint32_t width = UINT32_C(1) << bits;
    if (width > best && gained * WINDOW_BYTES_PER_SAMPLE >= width - best) {
      best = width;
      gained = 0;
    }
  }
  return best;
}

static void widen_window(xg_series *series, xg_series_store *store) {
  uint32_t width = best_width(series);
  if (width == series->width || store->used + width > store->budget + store->budget / 4)
    return;
  uint8_t *counts = xg_pool_grow(&store->pool, series->counts, series->width, width);
  if (!counts)
    return;
  memset(counts + series->width, 0, width - series->width);
  store->used += width - series->width;
  series->counts = counts;
  series->width = width;

  uint32_t listed = series->size;
  series->size = 0;
  for (uint32_t i = 0; i < listed; i++)
    xg_series_add(series, store, series->values[i]);
}

static void flush_pending(xg_series_store *store) {
  if (!store->error)
    store->error =
        xg_scratch_write(store->fd, store->flushed, store->pending->data, store->pending->len);
  store->flushed += store->pending->len;
  g_byte_array_set_size(store->pending, 0);
}

static void spill(xg_series *series, xg_series_store *store) {
  if (!store->pending) {
    store->pending = g_byte_array_new();
    xg_series_store_fail(store, xg_scratch_open(&store->fd));
  }
  struct xg_series_overflow *overflow = overflow_of(series, store);
  if (!overflow)
    return;
  spilled_list list = {store->flushed + store->pending->len, series->size};
  for (uint32_t done = 0; done < series->size; done += READ_BACK_VALUES) {
    guint count = MIN(series->size - done, READ_BACK_VALUES);
    g_byte_array_append(store->pending, (guint8 *)(series->values + done),
                        count * sizeof(uint32_t));
    if (store->pending->len >= SPILL_BUFFER_BYTES)
      flush_pending(store);
  }
  g_byte_array_append(store->pending, (guint8 *)&overflow->last_spilled, sizeof list);
  overflow->last_spilled = list;
  series->size = 0;
}

static bool lengthen_list(xg_series *series, xg_series_store *store) {
  uint32_t capacity = MAX(2 * series->capacity, FIRST_CAPACITY);
  size_t added = (capacity - series->capacity) * sizeof(uint32_t);
  bool affordable = store->used + added <= store->budget && capacity <= LONGEST_LIST;
  if (!affordable && series->capacity >= WORTH_COUNTING)
    return false;
  uint32_t *values = xg_pool_grow(&store->pool, series->values, series->capacity * sizeof *values,
                                  capacity * sizeof *values);
  if (!values)
    return false;
  store->used += added;
  series->values = values;
  series->capacity = capacity;
  return true;
}

static void make_room(xg_series *series, xg_series_store *store) {
  if (series->size >= WORTH_COUNTING) {
    widen_window(series, store);
    if (series->size <= series->capacity / 2)
      return;
  }
  if (!lengthen_list(series, store) && series->size)
    spill(series, store);
}

void xg_series_add_slowly(xg_series *series, xg_series_store *store, uint64_t value) {
  if (value < series->width) {
    carry(series, store, (uint32_t)value);
    return;
  }
  if (value > UINT32_MAX) {
    add_wide(series, store, value);
    return;
  }
  make_room(series, store);
  if (series->size < series->capacity)
    xg_series_add(series, store, value);
  else
    xg_series_store_fail(store, xg_fail_memory());
}

xg_error *xg_series_store_finish(xg_series_store *store) {
  if (store->pending)
    flush_pending(store);
  return g_steal_pointer(&store->error);
}

void xg_series_store_clear(xg_series_store *store) {
  if (store->pending) {
    g_byte_array_unref(store->pending);
    if (store->fd >= 0)
      close(store->fd);
  }
  xg_error_free(store->error);
  xg_pool_clear(&store->pool);
}

static xg_error *visit_spilled(const struct xg_series_overflow *overflow, uint64_t weight,
                               const xg_series_visitor *visitor, void *context) {
  uint32_t values[READ_BACK_VALUES + sizeof(spilled_list) / sizeof(uint32_t)];
  for (spilled_list list = overflow->last_spilled; list.count;) {
    size_t count = MIN(list.count, READ_BACK_VALUES), size = count * sizeof *values;
    bool last = count == list.count;
    xg_error *error =
        xg_read_at(overflow->store->fd, list.offset, values, size + (last ? sizeof list : 0));
    if (error)
      return xg_error_wrap(error, "reading a temporary file");
    visitor->listed(context, values, count, weight);
    list = (spilled_list){list.offset + size, list.count - count};
    if (last)
      memcpy(&list, values + count, sizeof list);
  }
  return NULL;
}

xg_error *xg_series_visit(const xg_series *series, const xg_series_visitor *visitor,
                          void *context) {
  for (uint64_t weight = 1;; weight *= UINT8_MAX + 1) {
    if (series->width)
      visitor->counted(context, series->counts, series->width, weight);
    visitor->listed(context, series->values, series->size, weight);
    const struct xg_series_overflow *overflow = series->overflow;
    if (!overflow)
      return NULL;
    visitor->wide(context, overflow->wide, overflow->wide_count);
    xg_error *error = visit_spilled(overflow, weight, visitor, context);
    if (error)
      return error;
    series = &overflow->carries;
  }
}

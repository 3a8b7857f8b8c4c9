/* Files durations by edge, for one thread at a time. */
#ifndef XG_ANALYZE_GRAPH_EDGE_TABLE_H
#define XG_ANALYZE_GRAPH_EDGE_TABLE_H

#include "profile/series.h"
#include "replay/calls.h"
#include "support/containers/array.h"
#include "support/containers/index.h"

/* An edge's calls are kept apart by these flags, which costs the hot loop nothing. */
enum { XG_KEY_FLAGS = XG_RECURSIVE | XG_GUESSED_CALLER | XG_GUESSED_END, XG_KEY_SHIFT = 29 };

static inline uint64_t xg_edge_key(const xg_call *call) {
  return xg_pair(call->caller, call->function) + ((uint64_t)call->flags << (32 + XG_KEY_SHIFT));
}

static inline uint32_t xg_key_caller(uint64_t key) {
  return (uint32_t)(key >> 32) & ((1u << XG_KEY_SHIFT) - 1);
}

static inline unsigned xg_key_flags(uint64_t key) {
  return (unsigned)(key >> (32 + XG_KEY_SHIFT));
}

/* One cache line. */
typedef struct {
  uint64_t key;
  uint64_t self;
  /* By how much the total differs from the sum: less the durations of recursive calls, and plus
   * the time that open calls cover. Modulo 2^64. */
  uint64_t to_total;
  xg_series durations;
} xg_edge_row;

typedef struct {
  uint64_t key, duration, self;
} xg_sample;

static inline xg_sample xg_sample_of(const xg_call *call) {
  return (xg_sample){xg_edge_key(call), call->duration, call->self};
}

typedef struct {
  xg_series self_times;
  uint64_t waits[XG_WAIT_KINDS];
} xg_function_row;

/* Zeroed but for the store's budget and `most_rows`, it is empty. A failure is kept in the store.
 */
typedef struct {
  xg_series_store store;
  size_t most_rows;

  xg_edge_row *rows; /* from index 1 */
  size_t row_count, row_capacity;
  uint32_t *slots; /* a hash table of byte offsets into `rows` */
  size_t slot_mask;
  unsigned slot_bits;
  xg_function_row *functions;
  size_t function_capacity;
  XG_LIST(uint64_t) open_keys; /* one for each open call */
} xg_edge_table;

/* The hot loop. Files calls until one comes that is no sample or needs memory, and returns that. */
const xg_call *xg_edge_table_take_ordinary(xg_edge_table *table, const xg_call *call,
                                           const xg_call *end);
/* For any sample. False if it has no room. */
bool xg_edge_table_take(xg_edge_table *table, xg_sample sample);
/* These always have room. The first gives NULL after a failure. */
xg_edge_row *xg_edge_table_include(xg_edge_table *table, uint64_t key);
void xg_edge_table_take_open(xg_edge_table *table, const xg_call *call);
void xg_edge_table_clear(xg_edge_table *table);

#endif

/* Files samples by edge, for one thread at a time. */
#ifndef XG_REPLAY_COLLECTOR_H
#define XG_REPLAY_COLLECTOR_H

#include "profile/series.h"
#include "replay/matcher.h"

/* One cache line. */
typedef struct {
  uint64_t edge; /* as in xg_sample */
  uint64_t self, total;
  xg_series durations;
} xg_tally;

/* Zeroed but for the store's budget and `most_tallies`, it is empty. A failure is kept in the
 * store.
 */
typedef struct {
  xg_series_store store;
  size_t most_tallies;

  xg_tally *tallies; /* from index 1 */
  size_t tally_count, tally_capacity;
  uint32_t *slots; /* a hash table of indexes into `tallies` */
  size_t slot_mask;
  xg_series *self_times; /* by function */
  size_t self_time_capacity;
  GArray *open_edges; /* a uint64_t for each open call, or NULL */
} xg_collector;

/* Moves the samples of edges that it has no room for to the front, and returns their number. */
size_t xg_collector_take(xg_collector *collector, xg_sample *samples, size_t count);
/* The same, for a collector whose tables are not in the cache. */
size_t xg_collector_take_cold(xg_collector *collector, xg_sample *samples, size_t count);
void xg_collector_take_self_times(xg_collector *collector, const xg_sample *samples, size_t count);
/* Always has room. */
void xg_collector_take_open(xg_collector *collector, const xg_sample *samples, size_t count);
void xg_collector_clear(xg_collector *collector);

#endif

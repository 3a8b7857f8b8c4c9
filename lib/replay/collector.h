/* Files samples by edge. Each worker has its own collector, so none of this needs a lock. */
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

/* Zeroed but for the store's budget and `keeps_self_times`, it is empty. */
typedef struct {
  xg_series_store store;
  bool keeps_self_times;
  uint64_t sample_count;

  xg_tally *tallies; /* from index 1 */
  size_t tally_count, tally_capacity;
  uint32_t *slots; /* a hash table of indexes into `tallies` */
  size_t slot_mask;
  xg_series *self_times; /* by function */
  size_t self_time_capacity;
  GArray *open_edges; /* a uint64_t for each open call, or NULL */
} xg_collector;

/* Empties `samples`. A failure is kept in the store. */
void xg_collector_take(xg_collector *collector, xg_samples *samples);
void xg_collector_clear(xg_collector *collector);

#endif

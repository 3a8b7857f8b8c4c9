/* All the samples of a replay.
 *
 * Each worker files the edges that it meets first in a collector of its own, which needs no lock
 * and stays in its cache. The further edges of a very large graph go to collectors that all share,
 * so that more workers do not mean more copies. */
#ifndef XG_REPLAY_COLLECTION_H
#define XG_REPLAY_COLLECTION_H

#include "replay/collector.h"

typedef struct xg_collection xg_collection;

/* `memory` is how many bytes the samples may take before they go to a scratch file. */
xg_collection *xg_collection_create(unsigned workers, size_t memory, bool keeps_self_times);
void xg_collection_free(xg_collection *collection);

/* Where a worker's next samples go, or what went wrong with its last. */
xg_error *xg_collection_lend(xg_collection *collection, unsigned worker, xg_samples **samples);
/* Files them. Workers may do so at once. */
void xg_collection_take(xg_collection *collection, unsigned worker);

typedef struct {
  xg_collector *const *collectors; /* only the workers' own have self times */
  unsigned count;
  uint64_t samples;
} xg_collected;

xg_error *xg_collection_finish(xg_collection *collection, xg_collected *collected);

#endif

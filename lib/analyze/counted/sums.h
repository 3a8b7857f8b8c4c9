/* The reducer that adds up counts, samples and counted frames by edge. */
#ifndef XG_ANALYZE_COUNTED_SUMS_H
#define XG_ANALYZE_COUNTED_SUMS_H

#include "analyze/counted/placement.h"
#include "replay/reducer.h"
#include "support/containers/index.h"

/* Ticks, which samples may also take away. */
typedef struct {
  double self, total, sum;
} xg_time_change;

typedef struct {
  uint32_t caller, callee;
  uint64_t calls;
  uint64_t samples, self_samples;
  xg_time_change time;
  bool has_frames; /* counted ones, in a sample or around a timed call */
  bool lends;      /* samples gave some of the callee's self time to other functions */
} xg_counted_edge;

/* The weight of one owner's samples along an edge, before it is scaled. */
typedef struct {
  uint32_t owner, edge;
  xg_time_change time;
} xg_sampled_edge;

/* The samples of one owner at one address. */
typedef struct {
  uint32_t owner, place; /* the latter is an index into `places` */
  uint64_t samples, weight;
} xg_sampled_place;

typedef struct {
  uint32_t id;
  int32_t offset;
} xg_code_place;

/* Zeroed is empty. Functions are those of the batches. */
typedef struct {
  xg_keyed edges;          /* of xg_counted_edge */
  xg_keyed sampled_edges;  /* of xg_sampled_edge */
  xg_keyed places;         /* of xg_code_place */
  xg_keyed sampled_places; /* of xg_sampled_place */
  xg_placement *placement;
  xg_carry stacks;
  uint64_t serial, *seen; /* by function: the last sample that had it on its stack */
  size_t seen_capacity;
} xg_counted_sums;

xg_reducer xg_counted_reducer(xg_counted_sums *sums);
/* After the pass, gives the edges their calls. */
xg_error *xg_counted_place_calls(xg_counted_sums *sums);
void xg_counted_sums_clear(xg_counted_sums *sums);

#endif

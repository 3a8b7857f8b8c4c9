/* The reducer that keeps every call's duration under its edge, and makes a profile of them.
 *
 * Each worker keeps the first edges that it meets in a table of its own. Further edges go to
 * tables that all workers share, so that more workers do not mean more copies. */
#ifndef XG_ANALYZE_GRAPH_EDGES_H
#define XG_ANALYZE_GRAPH_EDGES_H

#include "profile/profile.h"
#include "replay/match/registry.h"
#include "replay/reducer.h"

typedef struct {
  bool histograms;     /* with those of self times */
  bool recursive_only; /* count only the calls that are part of a recursion */
  size_t memory;       /* bytes for tables, before they use a scratch file; 0 for the default */
} xg_edges_options;

typedef struct xg_edges xg_edges;

xg_edges *xg_edges_create(unsigned workers, xg_edges_options options);
void xg_edges_free(xg_edges *edges);
xg_reducer xg_edges_reducer(xg_edges *edges);

/* After the pass: the profile will have this edge, even if no call went along it. */
xg_error *xg_edges_include(xg_edges *edges, uint32_t caller, uint32_t callee);

/* Gives a new profile, whose percentiles say which to find, its functions and edges. The functions
 * are unnamed and in order of id. */
xg_error *xg_edges_summarize(xg_edges *edges, xg_registry *registry, xg_profile *profile);

/* These come after that. */

/* The index in the profile of a function of the batches; XG_ROOT if it has none. */
uint32_t xg_edges_function_index(const xg_edges *edges, uint32_t function);

/* Calls within a range of durations, whose bounds are inclusive. */
typedef struct {
  uint64_t from, to;
  uint64_t count, outermost_count; /* the latter are those that are not recursive */
  double sum, outermost_sum;
} xg_duration_range;

/* Fills in the ranges from the calls of a function of the profile. */
xg_error *xg_edges_count_ranges(const xg_edges *edges, uint32_t function, xg_duration_range *ranges,
                                size_t count);

#endif

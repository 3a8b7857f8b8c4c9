/* What the runs show of the calls that one function makes. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_EDGES_H
#define XG_ANALYZE_DIFF_NORMALISE_EDGES_H

#include "analyze/diff/match.h"

/* Each array has a value for each run, in which a merged profile counts as its mean. */
typedef struct {
  uint32_t caller, callee; /* rows */
  double *calls, *seconds;
  double side_calls[XG_SIDES], side_seconds[XG_SIDES]; /* the medians */
} xg_edge_runs;

/* Of the calls along an edge; with XG_ANY_CALLER, of all the function's calls and its self time. */
xg_edge_runs xg_edge_runs_read(const xg_matched *matched, uint32_t caller, uint32_t callee);
#define XG_ANY_CALLER UINT32_MAX
void xg_edge_runs_clear(xg_edge_runs *edge);

/* A row's function in some run of that side, or NULL. */
const xg_function *xg_matched_function(const xg_matched *matched, xg_side side, uint32_t row);
/* Where the edges of each caller begin, and after the last where they end. Free it with g_free. */
size_t *xg_first_edges(const xg_profile *profile);

#endif

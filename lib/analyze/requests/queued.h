/* The reducer that adds up how long spans were queued. That time is in their durations, but no
 * thread spent it, so it is in no total. */
#ifndef XG_ANALYZE_REQUESTS_QUEUED_H
#define XG_ANALYZE_REQUESTS_QUEUED_H

#include "analyze/graph/edges.h"

/* `edges` begins zeroed, and is for the caller to clear. */
xg_reducer xg_queued_reducer(xg_keyed *edges);
/* For the profile of the same pass. */
void xg_queued_apply(const xg_keyed *sums, const xg_edges *edges, xg_profile *profile);

#endif

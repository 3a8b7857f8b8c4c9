/* The reducer that builds the call tree of one call. */
#ifndef XG_ANALYZE_TAIL_INSIDE_H
#define XG_ANALYZE_TAIL_INSIDE_H

#include "analyze/stacks/call_tree.h"
#include "analyze/tail/longest.h"

typedef struct xg_inside xg_inside;

/* For a pass after the first. */
xg_inside *xg_inside_create(xg_call_place call, uint32_t function, size_t function_count,
                            unsigned workers);
void xg_inside_free(xg_inside *inside);
xg_reducer xg_inside_reducer(xg_inside *inside);
xg_call_tree xg_inside_tree(const xg_inside *inside, xg_tree_limits limits);

#endif

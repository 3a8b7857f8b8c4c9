/* The reducer that builds the call tree of one call. */
#ifndef XG_ANALYZE_TAIL_TREE_BUILDER_H
#define XG_ANALYZE_TAIL_TREE_BUILDER_H

#include "analyze/stacks/call_tree.h"
#include "analyze/tail/longest.h"

typedef struct xg_tree_builder xg_tree_builder;

/* For a pass after the first. */
xg_tree_builder *xg_tree_builder_create(xg_call_ref call, uint32_t function, size_t function_count,
                                        unsigned workers);
void xg_tree_builder_free(xg_tree_builder *builder);
xg_reducer xg_tree_builder_reducer(xg_tree_builder *builder);
xg_call_tree xg_tree_builder_result(const xg_tree_builder *builder, xg_tree_limits limits);

#endif

/* The reducer that builds the call tree of one call. */
#ifndef XG_ANALYZE_TAIL_TREE_BUILDER_H
#define XG_ANALYZE_TAIL_TREE_BUILDER_H

#include "analyze/stacks/call_tree.h"
#include "analyze/tail/longest.h"

typedef struct xg_tree_builder xg_tree_builder;

/* For a pass after the first. */
xg_tree_builder *xg_tree_builder_create(xg_call_ref call, uint32_t function,
                                        const xg_profile *profile, unsigned workers);
/* An array that owns the builders in it. */
GPtrArray *xg_tree_builders_create(void);
xg_reducer xg_tree_builders_reducer(GPtrArray *builders);
xg_error *xg_tree_builder_result(xg_tree_builder *builder, xg_tree_limits limits,
                                 xg_call_tree *tree);

#endif

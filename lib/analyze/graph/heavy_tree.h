/* The main path to each function: a spanning tree that grows along the heaviest arc in reach. */
#ifndef XG_ANALYZE_GRAPH_HEAVY_TREE_H
#define XG_ANALYZE_GRAPH_HEAVY_TREE_H

#include "analyze/graph/prune.h"

#define XG_NO_ARC UINT32_MAX

typedef struct {
  uint32_t parent; /* the root, for a function that nothing leads to */
  uint32_t arc;    /* from the parent, or XG_NO_ARC */
  uint32_t top;    /* the ancestor just beneath the root, which may be the function itself */
} xg_tree_node;

typedef struct {
  xg_tree_node *nodes; /* one for each function */
  uint32_t *order;     /* all functions, the root first and each after its parent */
} xg_heavy_tree;

/* Does not read the scores. */
void xg_heavy_tree_grow(const xg_scored_graph *graph, xg_heavy_tree *tree);
void xg_heavy_tree_clear(xg_heavy_tree *tree);

#endif

/* Chooses the part of a call graph that a picture shows. */
#ifndef XG_ANALYZE_GRAPH_PRUNE_H
#define XG_ANALYZE_GRAPH_PRUNE_H

#include "support/error.h"

#include <stdint.h>

enum { XG_USUAL_NODES = 50 };

typedef struct {
  uint32_t caller, callee;
  double weight; /* at least 0, in any unit; paths follow the heaviest arcs */
} xg_arc;

/* A graph of any origin. Function 0 is the root. */
typedef struct {
  const double *scores; /* one for each function; 0 shows it only on the way to another */
  size_t function_count;
  const xg_arc *arcs; /* in any order; the pairs are distinct */
  size_t arc_count;
  double min_weight; /* lighter arcs are shown only where they connect a function */
  bool show_root;    /* if so, it is not counted against the limit */
} xg_scored_graph;

/* Zeroed gives the defaults. */
typedef struct {
  bool all;       /* every function and every arc between them */
  uint32_t nodes; /* the most functions to show; 0 for XG_USUAL_NODES */
  uint32_t links; /* no link beyond so many, unless it connects a function; 0 for no limit */
} xg_prune_limits;

typedef struct {
  uint32_t caller, callee; /* indexes into xg_pruned.functions */
  uint32_t arc;            /* the graph's arc; of a bridge, the last one, which enters the callee */
  uint32_t skipped;        /* above 0 for a bridge: the hidden functions along its path */
} xg_link;

typedef struct {
  uint32_t *functions; /* indexes into the graph's functions, ascending */
  size_t function_count;
  xg_link *links; /* in order of caller, then callee; the pairs are distinct */
  size_t link_count;
  size_t hidden_functions;
  size_t hidden_arcs; /* light ones between shown functions */
} xg_pruned;

/* The functions whose value is above 0, without the root: the largest first, and equal ones in
 * their own order. An array of uint32_t. */
GArray *xg_best_first(const double *values, size_t function_count);

/* Keeps the functions with the highest scores and the paths that lead to them. A shown function
 * that has a shown caller, however distant, has a link into it. */
void xg_prune(const xg_scored_graph *graph, xg_prune_limits limits, xg_pruned *pruned);
void xg_pruned_clear(xg_pruned *pruned);

#endif

/* Sorts the workers' logs into the edges that no table has. */
#ifndef XG_ANALYZE_GRAPH_RARE_EDGES_H
#define XG_ANALYZE_GRAPH_RARE_EDGES_H

#include "analyze/graph/call_log.h"
#include "analyze/graph/edge_table.h"
#include "profile/select.h"

typedef struct {
  uint64_t self;
  uint32_t caller, count;
  uint32_t index; /* for whoever gives it a place in a profile */
} xg_rare_edge;

typedef struct {
  xg_rare_edge *edges;
  uint32_t edge_count; /* 0 if the tables have all */
  uint32_t *durations; /* edge after edge, each in order */
  xg_calls calls;      /* of these edges; whoever takes it takes its histogram */
} xg_rare_function;

/* Zeroed is empty. */
typedef struct {
  xg_rare_function *functions; /* by number */
  size_t function_count;
  uint32_t *durations;
  xg_rare_edge **edges; /* by chapter */
} xg_rare_edges;

typedef struct {
  const xg_call_log *const *logs;
  unsigned jobs; /* and logs */
  size_t function_count;
  xg_selection selection;
  xg_edge_table *const *tables;
  unsigned table_count;
  /* For the logged calls of an edge that a table has. */
  void (*send)(void *context, unsigned worker, xg_sample sample);
  void *context;
} xg_rare_request;

xg_error *xg_rare_edges_find(const xg_rare_request *request, xg_rare_edges *rare);
void xg_rare_edges_clear(xg_rare_edges *rare);

#endif

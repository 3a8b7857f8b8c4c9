/* The inside of xg_edges, between collecting (edges.c) and summarizing. */
#ifndef XG_ANALYZE_GRAPH_SUMMARIZE_H
#define XG_ANALYZE_GRAPH_SUMMARIZE_H

#include "analyze/graph/edge_table.h"
#include "analyze/graph/edges.h"
#include "profile/select.h"

typedef struct {
  /* From collecting. */
  xg_edge_table *const *tables;
  unsigned table_count, jobs;
  uint64_t samples;
  size_t function_count; /* of the batches */
  xg_selection selection;

  uint32_t *index_in_profile; /* by function of the batches */
  uint32_t *numbers;          /* the reverse */
  /* In order of callee, then caller, so that a function and its edges have their series together.
   * Function i has those from starts[i] up to starts[i + 1]. */
  const xg_series **series;
  size_t *starts;
} xg_summary;

xg_error *xg_summarize(xg_summary *kept, xg_registry *registry, xg_profile *profile);
xg_error *xg_summary_count_ranges(const xg_summary *kept, uint32_t function,
                                  xg_duration_range *ranges, size_t count);
void xg_summary_clear(xg_summary *kept);

#endif

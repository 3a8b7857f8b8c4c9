/* How much each function and edge of a profile deserves to be in its picture. */
#ifndef XG_ANALYZE_GRAPH_RELEVANCE_H
#define XG_ANALYZE_GRAPH_RELEVANCE_H

#include "analyze/graph/prune.h"
#include "profile/profile.h"

typedef struct {
  const xg_stat *stats; /* what the user asked to see; none is passed over */
  size_t stat_count;
  double node_share, edge_share; /* what has a smaller share of the whole is not wanted */
} xg_interest;

/* One function waits much for another. */
typedef struct {
  uint32_t waiter, holder;
  uint64_t count, total;
} xg_notable_wait;

typedef struct {
  xg_scored_graph graph; /* its functions and arcs are parallel to the profile's */
  /* Shares of the whole. Open calls are estimated from their callees, and recursive edges, which
   * add nothing to a total, from their ends. */
  double *function_shares, *edge_shares;
  bool *phases;  /* by function: it runs once in its thread, and is long for that reason */
  GArray *waits; /* of xg_notable_wait, the longest first */
} xg_relevance;

/* Whether the length of these calls of a function says nothing of its speed. */
static inline bool xg_is_long_by_nature(const xg_relevance *relevance, uint32_t function,
                                        const xg_calls *calls) {
  return relevance->phases[function] || xg_is_idle(calls);
}

/* The best measure of a function's overall cost that the input has: total, if it can. */
xg_stat xg_cost_stat(const xg_profile *profile);

void xg_relevance_measure(const xg_profile *profile, const xg_interest *interest,
                          xg_relevance *relevance);
void xg_relevance_clear(xg_relevance *relevance);

#endif

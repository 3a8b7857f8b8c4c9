#include "analyze/diff/normalise/edges.h"

#include "analyze/diff/shift.h"

static const xg_function *function_of(const xg_profile *run, uint32_t row) {
  return row == XG_ROOT ? run->functions : xg_profile_find_id(run, row);
}

static void read_run(const xg_profile *run, xg_edge_runs *edge, size_t index) {
  const bool any = edge->caller == XG_ANY_CALLER;
  const xg_function *from = any ? NULL : function_of(run, edge->caller),
                    *to = function_of(run, edge->callee);
  const xg_edge *found = from && to ? xg_profile_find_edge(run, (uint32_t)(from - run->functions),
                                                           (uint32_t)(to - run->functions))
                                    : NULL;
  const xg_calls *calls = any && to ? &to->calls : found ? &found->calls : &(xg_calls){0};
  edge->calls[index] =
      edge->callee == XG_ROOT ? 1 : (double)(calls->count + calls->open) / (double)run->runs;
  edge->seconds[index] =
      xg_profile_seconds(run, (double)(any ? calls->self : calls->total)) / (double)run->runs;
}

static double median(const double *values, size_t count) {
  double *copy = g_memdup2(values, count * sizeof *values), middle = xg_quantile(copy, count, 0.5);
  g_free(copy);
  return middle;
}

xg_edge_runs xg_edge_runs_read(const xg_matched *matched, uint32_t caller, uint32_t callee) {
  xg_edge_runs edge = {caller, callee, .calls = g_new(double, matched->count),
                       .seconds = g_new(double, matched->count)};
  for (size_t i = 0; i < matched->count; i++)
    read_run(matched->runs[i], &edge, i);
  for (size_t side = 0, first = 0; side < XG_SIDES; first += matched->counts[side++]) {
    edge.side_calls[side] = median(edge.calls + first, matched->counts[side]);
    edge.side_seconds[side] = median(edge.seconds + first, matched->counts[side]);
  }
  return edge;
}

void xg_edge_runs_clear(xg_edge_runs *edge) {
  g_free(edge->calls);
  g_free(edge->seconds);
}

const xg_function *xg_matched_function(const xg_matched *matched, xg_side side, uint32_t row) {
  const xg_function *found = NULL;
  for (size_t i = 0; i < matched->count && !found; i++)
    found = xg_side_of_run(matched, i) == side ? function_of(matched->runs[i], row) : NULL;
  return found;
}

size_t *xg_first_edges(const xg_profile *profile) {
  size_t *firsts = g_new0(size_t, profile->function_count + 1);
  for (size_t i = 0; i < profile->edge_count; i++)
    firsts[profile->edges[i].caller + 1]++;
  for (size_t i = 0; i < profile->function_count; i++)
    firsts[i + 1] += firsts[i];
  return firsts;
}

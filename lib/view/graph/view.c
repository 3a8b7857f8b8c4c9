#include "view/graph/view.h"

static bool read_colour_value(const xg_graph_view *view, uint32_t function, const xg_calls *calls,
                              xg_stat stat, double *value) {
  const bool off_scale =
      stat.kind == XG_STAT_SUM
          ? xg_is_idle(calls)
          : xg_is_latency(stat) && xg_is_long_by_nature(&view->relevance, function, calls);
  return !off_scale && xg_calls_value(view->profile, calls, stat, value);
}

bool xg_view_edge_value(const xg_graph_view *view, uint32_t edge, double *value) {
  const xg_profile *profile = view->profile;
  if (!view->look->edge_colour.given && view->edge_colour.kind == XG_STAT_TOTAL) {
    *value = view->relevance.edge_shares[edge] * (double)profile->whole;
    return true;
  }
  return read_colour_value(view, profile->edges[edge].callee, &profile->edges[edge].calls,
                           view->edge_colour, value);
}

bool xg_view_node_value(const xg_graph_view *view, uint32_t function, double *value) {
  return function != XG_ROOT &&
         read_colour_value(view, function, &view->profile->functions[function].calls,
                           view->node_colour, value);
}

bool xg_view_is_off_scale(const xg_graph_view *view, uint32_t function) {
  return xg_is_latency(view->node_colour) &&
         xg_is_long_by_nature(&view->relevance, function,
                              &view->profile->functions[function].calls);
}

bool xg_view_has_one_scale(const xg_graph_view *view) {
  return view->pruned.link_count && view->edge_colour.kind == view->node_colour.kind &&
         view->edge_colour.percentile == view->node_colour.percentile;
}

/* Like `main`: at most one call a thread, lasting about as long as one, that starts the thread or
 * only passes the time on. Such calls are always the longest, which tells nothing. */
static bool spans_thread(const xg_profile *profile, uint32_t function) {
  const xg_calls *calls = &profile->functions[function].calls;
  const uint64_t time = xg_calls_time(profile, calls);
  const uint64_t count = calls->count + (time > calls->sum ? calls->open : 0);
  return count && count <= profile->threads &&
         time / count >= profile->whole / profile->threads / 2 &&
         (calls->self < time / 2 || xg_profile_find_edge(profile, XG_ROOT, function));
}

/* Someone who colours by a latency wants to see the slow waits, unless they are a thread's life. */
bool xg_view_only_waits(const xg_graph_view *view, uint32_t function) {
  const xg_function *row = &view->profile->functions[function];
  if (xg_blocked_self(view->profile, row) <= row->calls.total / 2)
    return false;
  bool chosen = view->look->edge_colour.given || view->look->vertex_colour.given;
  return !chosen || spans_thread(view->profile, function);
}

static xg_scale fit_scale(const xg_graph_view *view, bool edges, bool nodes) {
  const xg_profile *profile = view->profile;
  const xg_pruned *pruned = &view->pruned;
  double *values = g_new(double, pruned->link_count + pruned->function_count + 1);
  size_t count = 0;
  for (int with_spanning = 0; with_spanning <= 1 && !count; with_spanning++) {
    for (size_t i = 0; edges && i < pruned->link_count; i++)
      if (with_spanning || !spans_thread(profile, profile->edges[pruned->links[i].arc].callee))
        count += xg_view_edge_value(view, pruned->links[i].arc, &values[count]);
    for (size_t i = 0; nodes && i < pruned->function_count; i++)
      if (with_spanning || !spans_thread(profile, pruned->functions[i]))
        count += xg_view_node_value(view, pruned->functions[i], &values[count]);
  }
  xg_scale scale = xg_scale_fit(values, count);
  g_free(values);
  return scale;
}

/* The root is left out where it says nothing: above a `main` that only it calls, and only once. */
static bool needs_root(const xg_profile *profile) {
  if (!profile->edge_count || profile->edges[0].caller != XG_ROOT)
    return false;
  bool needed = profile->edge_count == 1 || profile->edges[0].calls.count > 1;
  for (size_t i = 1; i < profile->edge_count && !needed; i++)
    needed =
        profile->edges[i].caller == XG_ROOT || profile->edges[i].callee == profile->edges[0].callee;
  return needed;
}

void xg_graph_view_init(xg_graph_view *view, const xg_profile *profile, const xg_look *look) {
  *view = (xg_graph_view){.profile = profile, .look = look};
  const xg_stat stats[] = {look->edge_label.stat, look->edge_colour.stat, look->vertex_label.stat,
                           look->vertex_colour.stat};
  xg_interest interest = {stats, G_N_ELEMENTS(stats), look->node_share, look->edge_share};
  xg_relevance_measure(profile, &interest, &view->relevance);
  view->relevance.graph.show_root = needs_root(profile);

  /* --all lifts the limit on numbers, but not a threshold. */
  xg_prune_limits limits = look->limits;
  if (limits.all && (look->node_share > 0 || look->edge_share > 0))
    limits = (xg_prune_limits){.nodes = UINT32_MAX, .links = limits.links};
  xg_prune(&view->relevance.graph, limits, &view->pruned);

  /* One meaning for all colours, unless the user asks for two, makes a path one streak. */
  xg_stat cost = xg_cost_stat(profile);
  view->edge_colour = xg_chosen_or(look->edge_colour, cost);
  view->node_colour = xg_chosen_or(
      look->vertex_colour, view->edge_colour.kind == XG_STAT_NONE ? cost : view->edge_colour);
  bool shared = xg_view_has_one_scale(view);
  view->edge_scale = fit_scale(view, true, shared);
  view->node_scale = shared ? view->edge_scale : fit_scale(view, false, true);
}

void xg_graph_view_clear(xg_graph_view *view) {
  xg_pruned_clear(&view->pruned);
  xg_relevance_clear(&view->relevance);
}

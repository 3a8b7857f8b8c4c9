/* What is shown of one profile's call graph, shared by its picture, legend and table.
 *
 * Functions are picked in turn from rankings by total time, by self time and by each statistic
 * that the user chose, so one rare slow call stays in view under `-c max`. A recursive edge adds
 * nothing to a total, so its width comes from its sum, capped at the totals of its two ends.
 *
 * The colour scale is fitted to the values in the picture, over at most four orders of
 * magnitude. Calls that merely span a thread take no part in the fit, and its top stops short of
 * the few largest values, so that neither can make everything else pale. */
#ifndef XG_VIEW_GRAPH_VIEW_H
#define XG_VIEW_GRAPH_VIEW_H

#include "analyze/graph/relevance.h"
#include "view/look.h"
#include "view/picture.h"

typedef struct {
  const xg_profile *profile;
  const xg_look *look;
  xg_relevance relevance;
  xg_pruned pruned;                 /* starts with the root, if that is shown */
  xg_stat edge_colour, node_colour; /* with the defaults filled in */
  xg_scale edge_scale, node_scale;
} xg_graph_view;

void xg_graph_view_init(xg_graph_view *view, const xg_profile *profile, const xg_look *look);
void xg_graph_view_clear(xg_graph_view *view);

/* The values that colours stand for. False if there is none. */
bool xg_view_edge_value(const xg_graph_view *view, uint32_t edge, double *value);
bool xg_view_node_value(const xg_graph_view *view, uint32_t function, double *value);

/* Whether the colours are of latencies, and the function's would mislead. */
bool xg_view_is_off_scale(const xg_graph_view *view, uint32_t function);
/* Whether it is mostly blocked, and a colour for its length would mislead. */
bool xg_view_only_waits(const xg_graph_view *view, uint32_t function);
/* Whether both colours mean the same, and so have one scale. */
bool xg_view_has_one_scale(const xg_graph_view *view);

xg_picture *xg_view_picture(const xg_graph_view *view);
void xg_graph_legend(const xg_graph_view *view, xg_picture *picture);

#endif

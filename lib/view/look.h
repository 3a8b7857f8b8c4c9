/* How the user wants a call graph drawn. */
#ifndef XG_VIEW_LOOK_H
#define XG_VIEW_LOOK_H

#include "analyze/graph/prune.h"
#include "view/place.h"

typedef enum { XG_STYLE_XGRAPH, XG_STYLE_LLVM } xg_style;

typedef struct {
  xg_stat stat;
  bool given; /* if not, `stat` is none and the picture uses its own default */
} xg_stat_choice;

/* Zeroed gives the defaults. */
typedef struct xg_look {
  xg_stat_choice edge_label, edge_colour, vertex_label, vertex_colour;
  xg_prune_limits limits;
  double node_share, edge_share; /* hide what takes less than this fraction of the whole */
  xg_style style;
  xg_source_options source;
  uint32_t call;         /* which of the slowest calls a timeline shows, from 0 */
  bool quotes_source;    /* a report holds the functions' lines */
  uint32_t name_columns; /* a diff shortens longer names; 0 for no limit */
  const char *filters; /* the filters in force, as typed, for the legend; NULL if there are none */
} xg_look;

static inline xg_stat xg_chosen_or(xg_stat_choice choice, xg_stat fallback) {
  return choice.given ? choice.stat : fallback;
}

#endif

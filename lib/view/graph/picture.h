/* The picture of one profile's call graph. */
#ifndef XG_VIEW_GRAPH_PICTURE_H
#define XG_VIEW_GRAPH_PICTURE_H

#include "profile/profile.h"
#include "view/look.h"
#include "view/picture.h"

/* Pruned, labelled and coloured, with its legend. A function's node has the id "F<its id>". */
xg_picture *xg_graph_picture(const xg_profile *profile, const xg_look *look);

#endif

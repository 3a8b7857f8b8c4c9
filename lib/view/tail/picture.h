/* The picture of a tail: the calls beneath a function, coloured by their excess. */
#ifndef XG_VIEW_TAIL_PICTURE_H
#define XG_VIEW_TAIL_PICTURE_H

#include "analyze/tail/tail.h"
#include "view/look.h"
#include "view/picture.h"

/* Of the tail's first explanation. A function's node has the id "F<its id>". */
xg_picture *xg_tail_picture(const xg_tail *tail, const xg_look *look);

#endif

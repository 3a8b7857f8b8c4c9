/* The picture of what changed between two builds. */
#ifndef XG_WRITE_DIFF_PICTURE_H
#define XG_WRITE_DIFF_PICTURE_H

#include "analyze/diff.h"
#include "write/look.h"
#include "write/picture.h"

/* The changes and the paths that lead to them. A function's node has the id "F<its row>". */
xg_picture *xg_diff_picture(const xg_diff *diff, const xg_look *look);

#endif

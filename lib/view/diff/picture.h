/* The picture of what changed between two builds. */
#ifndef XG_VIEW_DIFF_PICTURE_H
#define XG_VIEW_DIFF_PICTURE_H

#include "analyze/diff/diff.h"
#include "view/look.h"
#include "view/picture.h"

/* The changes and the paths that lead to them. A function's node has the id "F<its row>". */
xg_picture *xg_diff_picture(const xg_diff *diff, const xg_look *look);
/* For a picture that stands alone. */
xg_picture *xg_diff_picture_with_verdict(const xg_diff *diff, const xg_look *look);

#endif

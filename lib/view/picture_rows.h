/* Chooses the row of each node of a picture.
 *
 * Left to itself, dot breaks cycles at random, so that `main` may end up at the bottom, and puts
 * all the callees of a function in one row, however wide that gets. */
#ifndef XG_VIEW_PICTURE_ROWS_H
#define XG_VIEW_PICTURE_ROWS_H

#include "view/picture.h"

/* Lengths are in points. */
typedef struct {
  double width, height;
} xg_size;

/* No row is empty, no edge joins two nodes of one row, and heavy edges lead down. */
typedef struct {
  uint32_t *rows;  /* of each node, from 0 at the top */
  uint32_t *order; /* in which to declare the nodes */
  bool *upsetting; /* for each edge: it leads up, and dot would turn another edge in its place */
  double width;    /* what the picture should fit in */
} xg_row_plan;

/* Leaves the plan zeroed if the picture is empty or too large. */
void xg_plan_rows(const xg_picture *picture, const xg_size *nodes, xg_row_plan *plan);
void xg_row_plan_clear(xg_row_plan *plan);

#endif

/* Changes a run into what it would have been with other amounts of work in its loops. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_SCALE_H
#define XG_ANALYZE_DIFF_NORMALISE_SCALE_H

#include "analyze/diff/normalise/loops.h"

enum {
  XG_ROW_COUNTS = 1 << 0, /* it is not only a harness's own work, or that of other benchmarks */
  XG_ROW_MIXED = 1 << 1,  /* loops of different amounts call it, so its share of each is a guess */
  XG_ROW_HAS_LOOP = 1 << 2,
};

/* `factors` has one for each loop, and `outside` is that of all else: 1, or 0 to leave it out.
 * Adds to `marks`, which is by id. */
void xg_scale_run(xg_profile *run, xg_side side, const xg_loops *loops, const double *factors,
                  double outside, uint8_t *marks);

#endif

/* Folds into their callers the functions that must not have a row. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_FOLD_H
#define XG_ANALYZE_DIFF_NORMALISE_FOLD_H

#include "analyze/diff/match.h"
#include "profile/hide.h"

/* What --overhead left out of any run is missing there, and would seem to have come or gone. */
xg_error *xg_fold_left_out(xg_matched *matched);
/* The user cannot change library code. `charges` has an array for each run, and `marks` a byte for
 * each row, which keeps its row. */
xg_error *xg_fold_libraries(xg_matched *matched, GArray **charges, uint8_t *marks);

#endif

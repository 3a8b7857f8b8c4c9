/* Finds the loops of matched runs. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_FIND_LOOPS_H
#define XG_ANALYZE_DIFF_NORMALISE_FIND_LOOPS_H

#include "analyze/diff/match.h"
#include "analyze/diff/normalise/loops.h"

/* With `per`, there is one, whose unit is that function. */
xg_error *xg_find_loops(const xg_matched *matched, const xg_profile *throttled, const char *per,
                        xg_loops **out);

#endif

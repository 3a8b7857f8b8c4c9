/* The second step: gives every run the same amount of work, and the same functions. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_NORMALISE_H
#define XG_ANALYZE_DIFF_NORMALISE_NORMALISE_H

#include "analyze/diff/match.h"
#include "analyze/diff/normalise/scale.h"

/* Zeroed is empty. */
typedef struct {
  xg_matched matched;
  const xg_loops *loops;
  xg_loops *own_loops;  /* unless the input had them */
  xg_loop_cost **costs; /* for each run and loop, as it was recorded */
  GArray **charges;     /* for each run, of xg_charge: the library code that was folded */
  uint8_t *marks;       /* for each row */
} xg_normalised;

/* Changes `matched`, which must be set, and sets the rest. */
xg_error *xg_diff_normalise(const xg_diff_input *input, const xg_diff_options *options,
                            xg_normalised *normalised);
void xg_normalised_clear(xg_normalised *normalised);

/* The first part of that. */
xg_error *xg_normalise_find_loops(const xg_diff_input *input, const xg_diff_options *options,
                                  xg_matched *matched, xg_loops **out);

#endif

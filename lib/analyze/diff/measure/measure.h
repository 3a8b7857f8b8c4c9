/* The third step: tells each change from noise. */
#ifndef XG_ANALYZE_DIFF_MEASURE_MEASURE_H
#define XG_ANALYZE_DIFF_MEASURE_MEASURE_H

#include "analyze/diff/measure/table.h"
#include "analyze/diff/normalise/normalise.h"

/* Gives the rows their changes, and the comparison its benchmarks. Clear the table afterwards. */
void xg_diff_measure(const xg_diff_input *input, const xg_normalised *normalised, xg_diff *diff,
                     xg_runs *table);

#endif

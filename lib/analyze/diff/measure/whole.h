/* Changes of more than one function. */
#ifndef XG_ANALYZE_DIFF_MEASURE_WHOLE_H
#define XG_ANALYZE_DIFF_MEASURE_WHOLE_H

#include "analyze/diff/measure/table.h"

/* Fills in the root's changes. */
void xg_measure_whole(xg_runs *table);
/* Judges a benchmark by the seconds that a repetition took in each run. */
void xg_measure_benchmark(xg_runs *table, const double *seconds, xg_timing *timing);

#endif

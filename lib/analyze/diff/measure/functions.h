/* Tells each function's change from noise. */
#ifndef XG_ANALYZE_DIFF_MEASURE_FUNCTIONS_H
#define XG_ANALYZE_DIFF_MEASURE_FUNCTIONS_H

#include "analyze/diff/measure/table.h"

/* Fills in the changes of all rows but the root, which must have its own. */
void xg_measure_functions(xg_runs *table);

#endif

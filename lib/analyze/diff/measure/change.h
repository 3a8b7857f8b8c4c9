/* From the observations of the runs to a change and its interval. */
#ifndef XG_ANALYZE_DIFF_MEASURE_CHANGE_H
#define XG_ANALYZE_DIFF_MEASURE_CHANGE_H

#include "analyze/diff/measure/table.h"

/* Fits table->observations, whose values are not yet logarithms, and sets the change's values. */
bool xg_fit_change(xg_runs *table, size_t count, xg_change *change, xg_shift *fit);
/* Sets the change and its interval. Returns the chance that noise alone moves a value so far. */
double xg_weigh_change(xg_runs *table, const xg_shift *fit, double variance, double freedom,
                       xg_change *change);

#endif

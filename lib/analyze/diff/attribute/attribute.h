/* The fourth step: from the changes that stand out to the functions that caused them. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_ATTRIBUTE_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_ATTRIBUTE_H

#include "analyze/diff/measure/table.h"
#include "analyze/diff/normalise/normalise.h"

/* Gives each row its direction and cause, and fills the lists. `timed` is what turns have shown. */
void xg_diff_attribute(const xg_runs *table, const xg_normalised *normalised, xg_direction timed);

#endif

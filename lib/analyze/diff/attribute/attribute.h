/* The fourth step: from the changes that stand out to the functions that caused them.
 *
 * More calls that are each shorter count by their product. An added function is a regression if
 * it takes time that its caller did not spend before. Each thread that waits for a slow one
 * counts the delay again, so in the order of rows a function that mostly waits has its effect
 * divided by the number of threads. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_ATTRIBUTE_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_ATTRIBUTE_H

#include "analyze/diff/measure/table.h"
#include "analyze/diff/normalise/normalise.h"

/* Gives each row its direction and cause, and fills the lists. `timed` is what turns have shown. */
void xg_diff_attribute(const xg_runs *table, const xg_normalised *normalised, xg_direction timed);

#endif

/* What changed between the runs of two builds. docs/verdict-method.md gives the method.
 *
 * There are five steps, and each uses only those before it:
 *   match      finds the same function in every run
 *   normalise  gives every run the same amount of work, and the same functions
 *   measure    tells each change from noise
 *   attribute  finds the functions that caused the changes
 *   word       gives the verdict, and puts it into sentences */
#ifndef XG_ANALYZE_DIFF_DIFF_H
#define XG_ANALYZE_DIFF_DIFF_H

#include "analyze/diff/model.h"

/* The result may outlive the input. */
xg_error *xg_diff_create(const xg_diff_input *input, const xg_diff_options *options, xg_diff **out);
void xg_diff_free(xg_diff *diff);

/* Goes only as far as finding the loops. Free them with xg_loops_free. */
xg_error *xg_diff_find_loops(const xg_diff_input *input, const xg_diff_options *options,
                             xg_loops **out);

#endif

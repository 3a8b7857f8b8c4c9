/* The third step: tells each change from noise.
 *
 * - A run's drift is the median, over the functions with at least 20 calls, of how far the
 *   logarithm of their typical self time is from its mean over all runs. It needs five such
 *   functions.
 * - The logarithm of each measure is fitted against drift and side. The side's coefficient is
 *   the change, and Student's t gives its interval.
 * - The chance of a false alarm is divided among the functions: half evenly, and half by their
 *   share of the time.
 * - Some noise hits only some functions, as a busy sibling core does. So a typical time is also
 *   fitted against each of up to 32 unchanged functions with long calls, and the second best fit
 *   counts.
 * - Drift and the sum of all self time are tested between the sides too. If drift differs, it is
 *   not taken out of the functions' changes.
 *
 * Where one side timed calls that the other counted, a change of up to the tracer's cost for
 * those calls is none. */
#ifndef XG_ANALYZE_DIFF_MEASURE_MEASURE_H
#define XG_ANALYZE_DIFF_MEASURE_MEASURE_H

#include "analyze/diff/measure/table.h"
#include "analyze/diff/normalise/normalise.h"

/* Gives the rows their changes, and the comparison its benchmarks. Clear the table afterwards. */
void xg_diff_measure(const xg_diff_input *input, const xg_normalised *normalised, xg_diff *diff,
                     xg_runs *table);

#endif

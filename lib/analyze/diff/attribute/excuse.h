/* Changes that stand out, and yet are no fault of the function. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_EXCUSE_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_EXCUSE_H

#include "analyze/diff/measure/table.h"
#include "analyze/diff/normalise/normalise.h"

/* Before the rows have directions: work that inlining moved. */
void xg_excuse_inlining(const xg_runs *table);
/* Afterwards: the tracer's cost, work that moved along an edge, waiting, and the harness. */
void xg_excuse_rows(const xg_runs *table, const xg_normalised *normalised);

#endif

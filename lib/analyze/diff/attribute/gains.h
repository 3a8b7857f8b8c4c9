/* How much time each row gained, and what else the parts of this step share. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_GAINS_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_GAINS_H

#include "analyze/diff/measure/table.h"

/* These give a value for each row; free them with g_free. */
/* The self time that it gained in a run, net of the machine's drift. */
double *xg_self_gains(const xg_runs *table);
/* The most that more traced calls, its own and its callees', can have added to it. */
double *xg_tracer_gains(const xg_runs *table);
/* By how much each row's self time can differ, either way, only because one side timed calls that
 * the other counted. Free it with g_free. */
double *xg_counting_doubts(const xg_runs *table);

/* The ticks by which tracing a call may still show in the numbers. */
double xg_doubtful_cost(const xg_runs *table);
/* Of an edge between rows, for one run of a side; 0 if there is none. */
double xg_edge_value(const xg_diff *diff, xg_side side, const xg_edge *edge, xg_stat stat);
/* Whether `value` is past the threshold from `other`, in this direction. */
bool xg_is_past(const xg_diff *diff, double value, double other, xg_direction direction);
void xg_clear_blame(xg_diff_row *row);
/* The row keeps the largest. */
void xg_list_beneath(xg_diff_row *row, xg_diff_part part);

#endif

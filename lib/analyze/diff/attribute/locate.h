/* Where turns or benchmarks have told whether the program changed, the traces only say where. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_LOCATE_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_LOCATE_H

#include "analyze/diff/measure/table.h"

/* For a comparison by turns, which have shown this direction. */
void xg_locate_timed_change(const xg_runs *table, xg_direction direction);
/* For any other: blames some row for a benchmark that changed, if none stood out. */
void xg_locate_benchmark_change(const xg_runs *table, xg_direction direction);

#endif

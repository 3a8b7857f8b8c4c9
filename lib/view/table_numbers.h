/* How many digits a table's values get. */
#ifndef XG_VIEW_TABLE_NUMBERS_H
#define XG_VIEW_TABLE_NUMBERS_H

#include "analyze/table/table.h"

enum { XG_SCIENTIFIC = -1, XG_MAX_DECIMALS = 6 };

/* The decimals that show a metric's largest value with four digits, or XG_SCIENTIFIC. All runs get
 * the same, so that the eye can compare them. */
int xg_metric_decimals(const xg_table *table, const xg_table_row *row);

bool xg_table_is_timed(const xg_table *table);

#endif

/* Moves the blame from functions that only wait longer to the ones that keep them waiting. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_HOLDERS_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_HOLDERS_H

#include "analyze/diff/measure/table.h"

void xg_blame_holders(const xg_runs *table);

#endif

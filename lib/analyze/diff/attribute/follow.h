/* Changes that only follow from a caller's or a callee's. They lose their direction. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_FOLLOW_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_FOLLOW_H

#include "analyze/diff/measure/table.h"

void xg_drop_following_callees(const xg_runs *table);
void xg_drop_following_callers(const xg_runs *table);

#endif

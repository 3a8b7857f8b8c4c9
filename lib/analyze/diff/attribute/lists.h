/* Puts the rows in order, each with the library code that accounts for most of its change. */
#ifndef XG_ANALYZE_DIFF_ATTRIBUTE_LISTS_H
#define XG_ANALYZE_DIFF_ATTRIBUTE_LISTS_H

#include "analyze/diff/normalise/normalise.h"

void xg_fill_lists(const xg_normalised *normalised, xg_diff *diff);

#endif

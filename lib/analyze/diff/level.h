/* Makes runs comparable, by folding into their callers the functions that must not have a row:
 * those that any run's --overhead left out, and library code. */
#ifndef XG_ANALYZE_DIFF_LEVEL_H
#define XG_ANALYZE_DIFF_LEVEL_H

#include "analyze/diff/diff.h"
#include "profile/counterparts.h"

/* Zeroed is empty. */
typedef struct {
  const xg_profile **runs; /* copies, where anything was folded */
  GPtrArray *copies;
  GArray **charges; /* of xg_charge, for each run */
  size_t count;
} xg_levelled;

xg_error *xg_level_runs(const xg_profile *const *runs, size_t count, bool folds_libraries,
                        xg_levelled *levelled);
/* Gives each row that changed the folded functions which account for most of that. */
void xg_list_beneath(const xg_levelled *levelled, const xg_matching *matching, xg_diff *diff);
void xg_levelled_clear(xg_levelled *levelled);

#endif

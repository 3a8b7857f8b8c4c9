/* Builds a git revision and the working tree, each in a temporary copy. */
#ifndef XG_COMPARE_REVISION_H
#define XG_COMPARE_REVISION_H

#include "analyze/diff/diff.h"
#include "compare/runner.h"

/* Zeroed is empty. */
typedef struct {
  char *repository;        /* the top of the user's working tree */
  char *tops[XG_SIDES];    /* that of each copy */
  char *folders[XG_SIDES]; /* what our working folder is in each */
  char *titles[XG_SIDES];
} xg_checkouts;

/* The copies lie in the runner's folder. Clear the result even after an error. */
xg_error *xg_checkouts_make(const xg_runner *runner, const char *revision, xg_checkouts *checkouts);
xg_error *xg_checkouts_build(const xg_checkouts *checkouts, xg_runner *runner, xg_side side,
                             const char *build);
/* Makes a profile's source files those of the user's working tree, since the copies will be gone.
 */
xg_error *xg_checkouts_relocate(const xg_checkouts *checkouts, xg_side side, xg_profile **profile);
void xg_checkouts_clear(xg_checkouts *checkouts);

#endif

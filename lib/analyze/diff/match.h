/* The first step: finds the same function in every run.
 *
 * Functions are matched by name, and static ones of one name by their source file. Suffixes such
 * as .llvm.123 and .isra.0 are ignored. Lambdas, closures, anonymous types and OpenMP regions
 * are matched without their numbers: by their order in the source, their callers and callees,
 * and how often and how long they run. */
#ifndef XG_ANALYZE_DIFF_MATCH_H
#define XG_ANALYZE_DIFF_MATCH_H

#include "analyze/diff/model.h"

/* Copies of the runs, in which a function's id is its row. Zeroed is empty. */
typedef struct {
  xg_profile **runs; /* the base's, then the head's */
  size_t counts[XG_SIDES], count;
  uint32_t row_count; /* with the root; some run has each of the others */
} xg_matched;

/* Clear the result even after an error. */
xg_error *xg_diff_match(const xg_diff_input *input, xg_matched *matched);
void xg_matched_clear(xg_matched *matched);

static inline xg_side xg_side_of_run(const xg_matched *matched, size_t run) {
  return run < matched->counts[XG_BASE] ? XG_BASE : XG_HEAD;
}

/* All runs in one profile, where a function's index is its row. */
xg_error *xg_matched_merge(const xg_matched *matched, xg_profile **out);
/* Gives a comparison its profiles and its empty rows. */
xg_error *xg_matched_fill(const xg_matched *matched, xg_diff *diff);

#endif

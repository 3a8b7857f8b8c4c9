/* Finds the label that accounts for a tail, if one does, in bounded memory. */
#ifndef XG_ANALYZE_REQUESTS_CHIEF_LABEL_H
#define XG_ANALYZE_REQUESTS_CHIEF_LABEL_H

#include "profile/labels.h"
#include "support/scratch.h"

/* What one worker has seen of one function's calls. Zeroed is empty. */
typedef struct {
  xg_spool slow;
  uint64_t *sketch; /* counts all labelled calls by two hashes of the label; or NULL */
} xg_label_sums;

/* `excess` is 0 unless the call is slow. */
xg_error *xg_label_sums_add(xg_label_sums *sums, const char *label, uint64_t excess);
void xg_label_sums_clear(xg_label_sums *sums);

typedef struct {
  char label[XG_LONGEST_LABEL + 1];
  uint64_t slow_calls;             /* 0 if no label stands out */
  double excess_share, call_share; /* of the slow calls' time above the median, and of all calls */
} xg_chief_label;

/* It has over half of the `excess` of all slow calls, and at most half that share of all `calls`.
 */
xg_error *xg_find_chief_label(xg_label_sums *const *sums, size_t count, double excess,
                              uint64_t calls, xg_chief_label *chief);

#endif

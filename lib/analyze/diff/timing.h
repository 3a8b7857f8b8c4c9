/* The verdict of untraced runs, which may be asked for again and again as they come in. */
#ifndef XG_ANALYZE_DIFF_TIMING_H
#define XG_ANALYZE_DIFF_TIMING_H

#include <glib.h>
#include <stdbool.h>

typedef enum { XG_UNCLEAR, XG_NOT_SLOWER, XG_CLEARLY_SLOWER, XG_CLEARLY_FASTER } xg_timing_verdict;

typedef struct {
  size_t pairs;
  double seconds[2];        /* of the base and of the head: the median */
  double change, low, high; /* 0.2 for 20% longer, and its 95% interval */
  xg_timing_verdict verdict;
  bool cleared; /* some look has shown that it is not slower */
  unsigned looks;
  size_t next_look;
} xg_timing;

/* `turns` holds the seconds of the base and of the head, for each turn so far. Start with a zeroed
 * `timing`, and stop asking once its verdict is not XG_UNCLEAR. `last` says that no more will come.
 */
void xg_timing_judge(xg_timing *timing, const double (*turns)[2], size_t count, double threshold,
                     bool last);
/* Brings the estimate up to date, and leaves the verdict. */
void xg_timing_estimate(xg_timing *timing, const double (*turns)[2], size_t count);

#endif

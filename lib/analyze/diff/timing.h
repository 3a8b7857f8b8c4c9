/* The verdict of timed turns, which may be asked for again and again as they come in. */
#ifndef XG_ANALYZE_DIFF_TIMING_H
#define XG_ANALYZE_DIFF_TIMING_H

#include <glib.h>
#include <stdbool.h>

typedef enum { XG_FASTER = -1, XG_UNCHANGED, XG_SLOWER } xg_direction;

typedef enum { XG_UNCLEAR, XG_NOT_SLOWER, XG_CLEARLY_SLOWER, XG_CLEARLY_FASTER } xg_timing_verdict;

typedef struct {
  size_t pairs;
  double seconds[2];        /* of the base and of the head: the median */
  double change, low, high; /* 0.2 for 20% longer, and its 95% interval */
  xg_timing_verdict verdict;
  bool cleared; /* some look has shown that it is not slower */
  unsigned looks;
  size_t next_look;
  unsigned others; /* those judged beside it, which share the chance of a false alarm */
} xg_timing;

/* `turns` holds the seconds of the base and of the head, for each turn so far. Start with a zeroed
 * `timing`, and stop asking once its verdict is not XG_UNCLEAR. `last` says that no more will come.
 */
void xg_timing_judge(xg_timing *timing, const double (*turns)[2], size_t count, double threshold,
                     bool last);

/* Unchanged unless it is clear, and at least the threshold. */
xg_direction xg_timing_direction(const xg_timing *timing, double threshold);
/* Whether it was timed, and may or may not be slower by the threshold. */
bool xg_timing_is_unclear(const xg_timing *timing, double threshold);
/* The direction of the logarithm of a ratio, if it reaches the threshold. */
xg_direction xg_direction_beyond(double shift, double threshold);

#endif

/* Numbers for people, with three significant digits, and the way back. */
#ifndef XG_SUPPORT_TEXT_UNITS_H
#define XG_SUPPORT_TEXT_UNITS_H

#include "support/error.h"

#include <stdint.h>

enum { XG_NANOSECONDS = 1000000000 }; /* in a second */

/* Returned by value, so that `xg_human_count(n).text` can be an argument of printf. */
typedef struct {
  char text[48];
} xg_human;

/* "9.77 µs", or "1.2k ticks" when the tick rate is 0, meaning unknown. May be negative. */
xg_human xg_human_time(double ticks, uint64_t ticks_per_second);
/* Without the digits below the first of `step`: "20 ns" where that is 10 ns, and "<10 ns" for a
 * time below it. A step of 0 takes nothing away. */
xg_human xg_human_rough_time(double ticks, double step, uint64_t ticks_per_second);
/* "<300 µs": one digit, rounded up. */
xg_human xg_human_below(double ticks, uint64_t ticks_per_second);
/* With "~" before it, unless it is a bound already. */
xg_human xg_human_marked(xg_human human);
/* "987", "1.2M" */
xg_human xg_human_count(double count);
/* "1 call", "1.2M calls" */
xg_human xg_human_counted(uint64_t count, const char *noun);
/* "12.3%" for 0.123 */
xg_human xg_human_share(double fraction);
xg_human xg_human_rough_share(double fraction, double step);
xg_human xg_human_share_below(double fraction);

/* For programs: the fewest digits that read back as the same double. */
xg_human xg_plain_number(double value);

/* Reads "250us", "1.5 ms", "2s" and the like. The unit is required, except after 0. */
xg_error *xg_parse_duration(const char *text, double *seconds);

#endif

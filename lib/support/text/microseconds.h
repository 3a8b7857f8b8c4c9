/* Between ticks and decimal microseconds, exactly: a time since 1970 does not fit a double. */
#ifndef XG_SUPPORT_TEXT_MICROSECONDS_H
#define XG_SUPPORT_TEXT_MICROSECONDS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Up to this rate, ticks come back the same. Neither function takes a rate of 0. */
#define XG_FINEST_TICK_RATE UINT64_C(100000000000)

/* Reads a number in JSON's notation to the nearest tick. False if it is none, or if its size is
 * 2^62 ticks or more. */
bool xg_parse_microseconds(const char *text, uint64_t ticks_per_second, int64_t *ticks);
/* Appends three decimals if ticks are whole nanoseconds, else six. */
void xg_append_microseconds(GString *text, uint64_t ticks, uint64_t ticks_per_second);

#endif

/* The processor's counter, which is what traces are timed by. */
#ifndef XG_RECORD_CLOCK_H
#define XG_RECORD_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* 0 on a CPU that our recorder does not serve. */
uint64_t xg_ticks(void);
/* Measured from one call to the next, so it gets better with time. Call it every few seconds. */
double xg_ticks_per_second(void);
/* False if the rate may change with the processor's speed. */
bool xg_ticks_are_steady(void);

#endif

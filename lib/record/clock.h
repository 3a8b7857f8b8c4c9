/* The processor's counter, which is what traces are timed by. */
#ifndef XG_RECORD_CLOCK_H
#define XG_RECORD_CLOCK_H

#include <stdint.h>

/* 0 on a CPU that our recorder does not serve. */
uint64_t xg_ticks(void);
/* Measured from the first call on, so it gets better with time. */
double xg_ticks_per_second(void);

#endif

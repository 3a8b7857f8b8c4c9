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

/* The ticks by which it advances at once: 1 on most processors, and some tens on others. */
uint64_t xg_clock_step(void);

/* A reading of the counter and of CLOCK_MONOTONIC_RAW. */
typedef struct {
  uint64_t ticks;
  double nanoseconds;
} xg_moment;

/* Turns recent times of that clock, as the kernel states them, into ticks. */
typedef struct {
  xg_moment earlier, later, now;
  double rate;   /* ticks in a nanosecond */
  double offset; /* of our time namespace */
} xg_clock_bridge;

xg_clock_bridge xg_clock_bridge_begin(void);
/* Makes it serve for the times between the last call and now. */
void xg_clock_bridge_extend(xg_clock_bridge *bridge);
uint64_t xg_clock_bridge_ticks(const xg_clock_bridge *bridge, uint64_t nanoseconds);

#endif

#include "record/policy/slowdown.h"

/* Short functions run while the clock is being read, so a part of its cost is never paid. */
static const double surely_paid = 0.75;

double xg_tracing_cost(const xg_collector *collector) {
  return (double)(collector->calls * collector->calibration.call_cost) +
         (double)collector->counted_calls * xg_counted_call_cost(collector);
}

xg_slowdown xg_estimate_slowdown(const xg_collector *collector) {
  const double cost = xg_tracing_cost(collector);
  const double added = cost + (double)collector->slow_paths,
               running = MAX((double)collector->running, 1);
  /* What is left of the running time is then a small difference of large numbers. */
  const bool at_least = 2 * cost > running;
  const double least = surely_paid * MIN(cost, running);
  return (xg_slowdown){.added_seconds = added / collector->ticks_per_second,
                       .share = at_least ? least / (running - least) : added / (running - cost),
                       .at_least = at_least};
}

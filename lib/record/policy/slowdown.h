/* Estimates how much tracing slowed a program. */
#ifndef XG_RECORD_POLICY_SLOWDOWN_H
#define XG_RECORD_POLICY_SLOWDOWN_H

#include "record/collect/collector.h"

typedef struct {
  double added_seconds;
  double share;  /* 0.1 for 10% more running time */
  bool at_least; /* the share is only a lower bound */
} xg_slowdown;

/* The ticks that the hooks have taken so far. */
double xg_tracing_cost(const xg_collector *collector);
xg_slowdown xg_estimate_slowdown(const xg_collector *collector);

#endif

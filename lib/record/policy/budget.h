/* --overhead: which functions to count, and which to stop tracing. */
#ifndef XG_RECORD_POLICY_BUDGET_H
#define XG_RECORD_POLICY_BUDGET_H

#include "record/policy/slowdown.h"

/* Zeroed begins a run. */
typedef struct {
  uint64_t running_before; /* the threads' running time when the window began */
  double cost_before;      /* and xg_tracing_cost */
  uint64_t next_look;
} xg_budget;

/* Marks functions as counted or left out, and tells whether there were any. */
bool xg_budget_enforce(xg_budget *budget, const xg_collector *collector, double overhead,
                       bool may_count);

#endif

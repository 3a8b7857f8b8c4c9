/* --overhead: which functions to stop tracing. */
#ifndef XG_RECORD_POLICY_BUDGET_H
#define XG_RECORD_POLICY_BUDGET_H

#include "record/collect/functions.h"

/* Zeroed begins a window. */
typedef struct {
  uint64_t running_before; /* the threads' running time when the window began */
  uint64_t next_look;
} xg_budget;

/* Marks functions as left out, and tells whether there were any. `running` is the time
 * that the threads have run so far, with the cost of tracing. */
bool xg_budget_enforce(xg_budget *budget, xg_functions *functions, double overhead,
                       uint64_t running, uint64_t call_cost);

#endif

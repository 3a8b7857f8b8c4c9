/* Finds the time in which threads only waited for work or for other threads, and takes it out of
 * the self times and totals. docs/why-slow.md has the rule. */
#ifndef XG_ANALYZE_IDLE_IDLE_H
#define XG_ANALYZE_IDLE_IDLE_H

#include "analyze/graph/edges.h"
#include "analyze/waits/log.h"
#include "profile/stacks.h"
#include "support/containers/array.h"

typedef struct {
  uint64_t number;
  uint32_t stack;
} xg_logged_wait;

/* The part of a stack's waits in which it was switched out. */
typedef struct {
  uint64_t of_threads, of_lanes;
} xg_suspensions;

/* Zeroed is empty. */
typedef struct {
  /* The stacks that blocked. Each has its waits as `count`, their time as `self`, and once
   * settled its idle part as `sum`. */
  xg_stack_tree tree;
  xg_suspensions *suspensions; /* parallel to the tree */
  size_t suspension_capacity;
  xg_carry stacks;
  /* The blocked waits that have a number, each with its stack in the tree or else the root. */
  XG_LIST(xg_logged_wait) logged;
  xg_index idle; /* once settled: the idle stacks and their callers, by parent and function */
} xg_idling;

xg_reducer xg_idling_reducer(xg_idling *idling);
/* For the profile of the same pass, once its functions have names. */
xg_error *xg_idling_settle(xg_idling *idling, const xg_edges *edges, const xg_wait_log *log,
                           xg_profile *profile);
/* Then takes the idle time out of that profile's stacks. */
void xg_idling_apply_to_stacks(const xg_idling *idling, xg_stack *stacks, size_t count);
void xg_idling_clear(xg_idling *idling);

#endif

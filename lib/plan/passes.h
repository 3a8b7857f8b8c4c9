/* The passes over one group of traces.
 *
 *   first   edges and percentiles; stacks; each function's longest call
 *   second  what needs those percentiles: tails
 *   third   what needs the tails: the timelines of their calls */
#ifndef XG_PLAN_PASSES_H
#define XG_PLAN_PASSES_H

#include "analyze/counted/apply.h"
#include "analyze/findings.h"
#include "analyze/idle/idle.h"
#include "analyze/stacks/stacks.h"
#include "analyze/waits/collect.h"
#include "replay/pass.h"

/* Set the first two members, and zero the rest. */
typedef struct {
  xg_replay replay;
  xg_line_finder lines; /* may be zero */
  xg_edges *edges;
  xg_idling idling;
  xg_wait_collector *collector;
  xg_wait_log waits;
  xg_stacks *stacks;
  xg_call_ref *longest; /* by function of the profile */
} xg_passes;

/* Fills and finishes a new profile, whose percentiles say which to find. Functions stay unnamed.
 * `sample_memory` is as in xg_edges_options. */
xg_error *xg_first_pass(xg_passes *passes, unsigned needs, size_t sample_memory,
                        xg_profile *profile);
/* Sets the idle time aside and finishes the log of waits, once the functions of both have names. */
xg_error *xg_settle_waits(xg_passes *passes, xg_profile *profile);
/* Explains the functions that the tail has chosen, and finds the flame graph if it was asked for.
 */
xg_error *xg_second_pass(xg_passes *passes, xg_findings *findings);
/* A pass of its own, if any of the explained functions is a span. */
xg_error *xg_study_queues(xg_passes *passes, xg_tail *tail);
/* `with_trees` gives each of the slowest calls its call tree too. */
xg_error *xg_third_pass(xg_passes *passes, xg_tail *tail, bool with_trees);
void xg_passes_clear(xg_passes *passes);

extern const xg_tree_limits xg_flame_limits;

#endif

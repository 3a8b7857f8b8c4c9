/* The phrases that the text, the picture and the HTML report of a tail have in common. Free those
 * that are pointers with g_free. */
#ifndef XG_VIEW_TAIL_WORDS_H
#define XG_VIEW_TAIL_WORDS_H

#include "analyze/tail/tail.h"

/* "+1.20 ms" */
xg_human xg_tail_excess(const xg_tail *tail, double excess);
/* The same for a cause, and its share of the gap. They show whether it rests on samples. */
xg_human xg_cause_excess(const xg_tail *tail, const xg_explanation *explanation,
                         const xg_cause *cause);
xg_human xg_cause_share(const xg_tail *tail, const xg_explanation *explanation,
                        const xg_cause *cause);
/* "running", "blocked", "suspended" or "preempted"; NULL if the trace cannot tell. */
const char *xg_tail_state(const xg_tail *tail, xg_cause_state state);
/* The name of the cause that stands in the place of the root. */
#define XG_PREEMPTION "(preempted)"
/* "blocked", "suspended", "preempted", "in the tracer", or the words for XG_IN_QUEUE */
const char *xg_wait_name(uint32_t kind);
/* A sentence if preemption is what makes calls slow by the wall clock, and else NULL. */
char *xg_tail_preemption(const xg_tail *tail, const xg_explanation *explanation);
/* "called 50× as often (4 → 200)" */
char *xg_tail_reason(const xg_tail *tail, const xg_explanation *explanation, const xg_cause *cause);
/* "most (190 of 200)" */
char *xg_tail_spread(const xg_explanation *explanation, const xg_cause *cause);
/* "200 of 20k calls, 900 µs or more (p99)", or why there are none. */
char *xg_tail_slow_calls(const xg_tail *tail, const xg_explanation *explanation);
/* "10k calls, 38.0 µs to 42.0 µs (the middle half)" */
char *xg_tail_typical_calls(const xg_tail *tail, const xg_explanation *explanation);
/* A sentence on the outliers that are not slow, whose cause has this name. */
char *xg_tail_missed_calls(const xg_tail *tail, const xg_explanation *explanation,
                           const char *cause_name);

/* How many of the causes deserve a line; the others add up to *rest. */
size_t xg_tail_shown_causes(const xg_tail *tail, const xg_explanation *explanation, double *rest);
/* How many of the first rows of waits are worth telling. */
size_t xg_tail_shown_waits(const xg_tail *tail, const xg_explanation *explanation);
/* A caution about the single slow calls, or NULL. */
const char *xg_tail_few_samples(const xg_tail *tail, const xg_explanation *explanation);
/* The next call into a library that is worth listing beneath a cause, after `last` or NULL. */
const xg_cause *xg_next_in_library(const xg_tail *tail, const xg_explanation *explanation,
                                   const xg_cause *cause, const xg_cause *last);

#endif

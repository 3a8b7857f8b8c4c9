/* What a writer may need of the inputs, and the finished models that it then gets. */
#ifndef XG_ANALYZE_FINDINGS_H
#define XG_ANALYZE_FINDINGS_H

#include "analyze/tail/tail.h"

/* Beyond counts, sums, extremes and the usual percentiles. */
typedef enum {
  XG_NEEDS_HISTOGRAMS = 1 << 0, /* with self_med, self_histogram and the edges' lines */
  XG_NEEDS_STACKS = 1 << 1,     /* an input without any leaves profile->stacks NULL */
  XG_NEEDS_THREAD_STACKS = 1 << 2,
  XG_NEEDS_RECURSIVE_ONLY = 1 << 3, /* sample only the calls that are part of a recursion */
  XG_NEEDS_TAIL = 1 << 4,           /* of one function; an error without single calls */
  XG_NEEDS_OVERVIEW = 1 << 5,       /* a flame graph and the worst tails, where the inputs allow */
  XG_NEEDS_TIMELINES = 1 << 6,      /* of the calls that tails list; an overview has them anyway */
  XG_NEEDS_WAITS = 1 << 7,          /* all of them, and not only those whose cause is known */
} xg_needs;

/* Zeroed is empty. */
typedef struct xg_findings {
  xg_profile *profile;
  xg_tail tail;      /* its profile is NULL if there is none */
  xg_wait_log waits; /* empty unless the inputs are traces of one build */
  xg_call_tree flame;
  bool has_flame; /* the inputs have stacks */
} xg_findings;

static inline void xg_findings_clear(xg_findings *findings) {
  xg_tail_clear(&findings->tail);
  xg_wait_log_clear(&findings->waits);
  g_free(findings->flame.branches);
  xg_profile_free(findings->profile);
  *findings = (xg_findings){0};
}

#endif

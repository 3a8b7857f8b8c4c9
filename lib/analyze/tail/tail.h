/* Why the slowest calls of a function are slow. Times are in ticks. */
#ifndef XG_ANALYZE_TAIL_TAIL_H
#define XG_ANALYZE_TAIL_TAIL_H

#include "analyze/graph/edges.h"
#include "analyze/requests/chief_label.h"
#include "analyze/stacks/call_tree.h"
#include "analyze/tail/bounds.h"
#include "analyze/tail/longest.h"
#include "analyze/waits/table.h"

enum { XG_SLOWEST_CALLS = 10 };
/* A slow call tells whether a sampled function was slow in it only if it has this many samples. */
enum { XG_SAMPLES_IN_A_CALL = 4 };

typedef enum {
  XG_NO_EXCESS, /* it takes no more time in slow calls than in typical ones */
  XG_ONLY_IN_SLOW,
  XG_MORE_CALLS,
  XG_SLOWER_CALLS,
  XG_MORE_AND_SLOWER,
} xg_cause_kind;

typedef enum {
  XG_ONE_SPIKE,
  XG_SOME_CALLS,
  XG_MOST_CALLS,
  XG_UNKNOWN_SPREAD, /* its time is sampled, and a slow call has too few samples to tell */
} xg_cause_spread;

/* What one function does during one call of the explained function, on average. */
typedef struct {
  double calls, self;
  double blocked;   /* a part of `self` */
  double samples;   /* that fell in its own code */
  double suspended; /* a part of `blocked` */
} xg_usage;

typedef enum {
  XG_WAS_RUNNING,
  XG_WAS_BLOCKED,
  XG_WAS_PREEMPTED,
  XG_WAS_QUEUED,
  XG_WAS_SUSPENDED
} xg_cause_state;

static inline xg_cause_state xg_state_of(uint32_t function, double excess, xg_usage slow,
                                         xg_usage typical) {
  const double sign = excess < 0 ? -1 : 1, blocked = sign * (slow.blocked - typical.blocked);
  if (function == XG_ROOT)
    return XG_WAS_PREEMPTED;
  if (2 * blocked <= sign * excess)
    return XG_WAS_RUNNING;
  return 2 * sign * (slow.suspended - typical.suspended) > blocked ? XG_WAS_SUSPENDED
                                                                   : XG_WAS_BLOCKED;
}

/* The explained function is a cause too, for its own code at every level of recursion. Under the
 * wall clock preemption is a cause as well, with the root as its function. */
typedef struct {
  uint32_t function;
  uint32_t charged_to; /* for a library's function, the cause whose numbers hold its own */
  double excess;       /* slow.self - typical.self; those of all causes add up to the gap */
  xg_usage typical, slow;
  /* The slow calls in which its excess is at least half of `excess`, and its usage in those. */
  uint64_t affected_calls;
  xg_usage affected;
  xg_cause_kind kind;     /* from `typical` to `affected` */
  xg_cause_spread spread; /* unless XG_NO_EXCESS */
  bool sampled;           /* its time rests on samples, and its calls on batches of counts */
  xg_cause_state state;   /* of most of the excess, if the recording knows waits */
} xg_cause;

/* An edge beneath the explained function, with averages for one call of that function. */
typedef struct {
  uint32_t edge; /* index into the profile's edges */
  double typical_calls, slow_calls;
  double excess; /* of the durations along it, so recursion counts more than once */
} xg_tail_edge;

typedef struct {
  xg_call_ref ref;
  uint64_t start; /* since the first record of its trace */
  uint64_t
      queued; /* of a span: the ticks before `ref.start`, which `start` and the duration have */
  uint64_t argument;
  bool has_argument, has_label;
  uint32_t cause; /* the function with the largest excess in this call */
  double cause_excess;
  xg_cause_state cause_state;
  struct xg_timeline *timeline;     /* or NULL */
  char label[XG_LONGEST_LABEL + 1]; /* it must come last */
} xg_slow_call;

/* Without slow calls, only the members before `gap` are set. */
typedef struct {
  uint32_t function;
  xg_tail_bounds bounds;
  xg_call_group typical, slow;
  xg_slow_call typical_call; /* the nearest to the median; it has no cause */
  /* Calls that had not ended when tracing did, but were slow already. The cause of each is the
   * function that it was last seen in. */
  xg_slow_call unfinished[XG_SLOWEST_CALLS];
  size_t unfinished_count;
  /* If preemption was taken out: the mean slow call by the wall clock, and how much of its excess
   * is preemption. */
  double wall_slow_mean, wall_preempted_share;
  double gap;       /* the mean slow call less the mean typical one */
  xg_cause *causes; /* largest excess first */
  size_t cause_count;
  xg_cause *in_libraries; /* likewise: the calls that those causes made into libraries */
  size_t in_library_count;
  xg_wait_table waits; /* in the slow calls, as far as their causes are known */
  xg_tail_edge *edges;
  size_t edge_count;
  xg_slow_call slowest[XG_SLOWEST_CALLS];
  size_t slowest_count;
  xg_call_tree worst; /* of slowest[0] */
  /* Outliers that fall short of slow, if one cause stands out in them and not in slow calls. */
  uint64_t missed_calls;
  uint32_t missed_cause;
  xg_chief_label chief_label;
  /* Of a span. Times are means for a slow call. */
  GArray
      *queues; /* of xg_call_ref: when each slow call was queued, and for which thread; or NULL */
  double slow_queued;
  xg_call_tree meanwhile; /* what those threads did then */
} xg_explanation;

typedef struct {
  uint32_t function;
  xg_call_group typical, slow;
  double cost; /* what would be saved if its slow calls were typical; recursion counts once */
} xg_tail_rank;

typedef struct xg_tail {
  const xg_profile *profile; /* with the statistics of xg_tail_statistics */
  xg_tail_cut cut;
  bool all; /* whether to keep and show the small things too */
  const xg_wait_log *waits;
  uint64_t top;          /* if not 0, how many ranked functions, and causes, people are shown */
  xg_tail_rank *ranking; /* costliest first */
  size_t rank_count;
  xg_explanation *explanations;
  size_t explanation_count;
} xg_tail;

/* These need a tail whose first four members are set, and whose cut has been checked. */

/* Ranks the functions that have slow calls, from the reducer that made the profile. Unless
 * `rows_of` is NULL, it takes only the rows that --by-label has made of that function. */
xg_error *xg_tail_rank_functions(xg_tail *tail, const xg_edges *edges, const char *rows_of);
/* Adds a function to those that xg_explainer will explain. */
xg_error *xg_tail_choose(xg_tail *tail, uint32_t function);
void xg_tail_clear(xg_tail *tail);

#endif

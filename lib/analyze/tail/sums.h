/* What one worker gathers about the calls of one explained function. */
#ifndef XG_ANALYZE_TAIL_SUMS_H
#define XG_ANALYZE_TAIL_SUMS_H

#include "analyze/counted/shares.h"
#include "analyze/tail/payers.h"
#include "analyze/tail/scopes.h"
#include "analyze/tail/tail.h"
#include "support/scratch.h"

/* What is tallied of a payer. */
typedef enum {
  XG_TALLY_BLOCKED,
  XG_TALLY_PREEMPTED,
  XG_TALLY_SUSPENDED,
  XG_TALLY_KEPT,     /* samples that it owns, and that fell in itself */
  XG_TALLY_LENT,     /* those that fell in counted functions above it */
  XG_TALLY_RECORDER, /* those that fell in the recorder */
  XG_TALLY_BORROWED, /* samples that fell in it while it was counted */
  XG_TALLY_KINDS,
} xg_tally_kind;

/* A tally's key is an edge of the profile, or after those a payer and a kind. */
static inline uint32_t xg_function_key(const xg_profile *profile, uint32_t function,
                                       unsigned kind) {
  return (uint32_t)profile->edge_count + XG_TALLY_KINDS * function + kind;
}

/* What one payer did during one call. The root stands for preemption. A function's share holds
 * those of its edges into libraries too. */
typedef struct {
  uint32_t function;
  xg_usage usage;
} xg_share;

/* The weights of a function's samples, until they are shared out. */
typedef struct {
  xg_sample_basis basis;
  double lent, borrowed;
} xg_share_samples;

typedef struct {
  xg_share *items;
  xg_share_samples *samples; /* parallel to the items */
  size_t count, capacity, sample_capacity;
} xg_shares;

/* Working memory for one thread. Zeroed is empty. */
typedef struct {
  uint32_t *slots; /* by key, and by function */
  xg_shares shares;
} xg_tail_scratch;

typedef enum { XG_TYPICAL, XG_SLOW, XG_GROUPS } xg_group_kind;

/* What passed along one edge, or was waited in one function, in all calls of each group. */
typedef struct {
  uint32_t key;
  struct {
    double calls, self, sum;
  } in[XG_GROUPS];
} xg_key_sums;

/* A function's part in the outliers that are not slow. */
typedef struct {
  uint32_t function;
  double self, outliers;
} xg_missed;

typedef struct {
  xg_slow_call call;
  xg_share *shares;
  size_t share_count;
} xg_listed_call;

/* The calls whose length by the wall clock falls in one bucket of a histogram. */
typedef struct {
  double count, own, preempted;
} xg_wall_bucket;

/* Zeroed is empty. Sums are of whole ticks, so the order of adding does not matter. */
typedef struct {
  xg_call_group groups[XG_GROUPS], outliers;
  xg_keyed by_key;      /* of xg_key_sums */
  xg_keyed missed;      /* of xg_missed */
  xg_spool slow_shares; /* of xg_share: those of every slow call */
  xg_listed_call slowest[XG_SLOWEST_CALLS], unfinished[XG_SLOWEST_CALLS];
  size_t slowest_count, unfinished_count;
  GPtrArray *slow_waits; /* of const xg_wait, or NULL */
  GArray *queues;        /* as in xg_explanation */
  xg_label_sums labels;
  xg_slow_call typical; /* the nearest to the median */
  xg_wall_bucket *wall; /* XG_BUCKET_COUNT of them, or NULL */
} xg_tail_sums;

/* A call of an explained function. */
typedef struct {
  xg_slow_call call;
  const xg_explanation *subject;
  uint64_t preempted;
} xg_explained_call;

/* Whether xg_tail_sums_add will look at the tallies of a call this long. */
static inline bool xg_needs_breakdown(const xg_tail_bounds *bounds, uint64_t duration) {
  return xg_is_typical(bounds, duration) ||
         duration >= MIN(bounds->slow_from, bounds->outlier_from);
}

xg_error *xg_tail_sums_add(xg_tail_sums *own, const xg_profile *profile,
                           const xg_explained_call *explained, const xg_tally *beneath,
                           size_t count, xg_tail_scratch *scratch);
void xg_tail_sums_add_unfinished(xg_tail_sums *own, xg_slow_call call);
/* Leaves the spool of `other` where it is. */
xg_error *xg_tail_sums_merge(xg_tail_sums *own, xg_tail_sums *other, uint64_t median);
void xg_tail_sums_clear(xg_tail_sums *own);

/* Begins the shares with the explained function's: it has the whole duration, and loses what the
 * others gain, so the parts add up even where the clock stepped back. False if memory ran out. */
bool xg_shares_begin(xg_shares *shares, xg_share first, size_t tallies);
/* After the last tally, gives the counted functions their time, and charges the libraries'. */
void xg_shares_finish(xg_shares *shares, const xg_profile *profile, uint32_t *slots);
void xg_shares_add(xg_shares *shares, const xg_profile *profile, uint32_t key, double calls,
                   double self, uint32_t *slots);

/* explain.c: merges the sums of all workers, and fills in the explanation. */
xg_error *xg_explain(const xg_profile *profile, xg_tail_sums *const *sums, size_t count,
                     xg_tail_scratch *scratch, xg_explanation *result);

#endif

/* From what the workers gathered about a function's calls to the causes of its tail. */
#include "analyze/tail/sums.h"

#include <math.h>
#include <stdlib.h>

/* A cause while it is being worked out. */
typedef struct {
  xg_cause cause;
  double largest_excess; /* in one slow call */
} candidate;

/* Time is calls times time per call, so the logarithms of the two ratios add up. One of them
 * explains the excess alone if it is twice the other. */
static xg_cause_kind kind_of(const xg_cause *cause) {
  if (cause->typical.calls == 0)
    return XG_ONLY_IN_SLOW;
  double more = cause->affected.calls / cause->typical.calls;
  if (cause->typical.self <= 0)
    return more > 1 ? XG_MORE_AND_SLOWER : XG_SLOWER_CALLS;
  double slower = cause->affected.self / cause->typical.self / more;
  return log(more) >= 2 * log(slower)   ? XG_MORE_CALLS
         : log(slower) >= 2 * log(more) ? XG_SLOWER_CALLS
                                        : XG_MORE_AND_SLOWER;
}

static xg_cause_spread spread_of(const candidate *own, uint64_t slow_calls) {
  const xg_cause *cause = &own->cause;
  if (cause->affected_calls > 1 && 2 * cause->affected_calls > slow_calls)
    return XG_MOST_CALLS;
  double all = (cause->affected.self - cause->typical.self) * (double)cause->affected_calls;
  return own->largest_excess > all * 2 / 3 ? XG_ONE_SPIKE : XG_SOME_CALLS;
}

static xg_cause judge(candidate *own, uint64_t slow_calls) {
  xg_cause *cause = &own->cause;
  if (cause->affected_calls) {
    cause->affected.calls /= (double)cause->affected_calls;
    cause->affected.self /= (double)cause->affected_calls;
    cause->affected.blocked /= (double)cause->affected_calls;
    cause->kind = kind_of(cause);
    cause->spread = spread_of(own, slow_calls);
  }
  return *cause;
}

static int largest_first(const void *left, const void *right) {
  const xg_cause *a = left, *b = right;
  return a->excess != b->excess ? XG_COMPARE(b->excess, a->excess)
                                : XG_COMPARE(a->function, b->function);
}

static int compare_keys(const void *left, const void *right) {
  return XG_COMPARE(((const xg_key_sums *)left)->key, ((const xg_key_sums *)right)->key);
}

static xg_error *average(const xg_profile *profile, const xg_tail_sums *own, xg_group_kind kind,
                         xg_tail_scratch *scratch, uint32_t function, xg_keyed *candidates) {
  const xg_call_group group = own->groups[kind];
  xg_shares *shares = &scratch->shares;
  if (!XG_RESERVE(shares->items, shares->capacity, own->by_key.count + 3))
    return xg_fail_memory();
  shares->count = 1;
  shares->items[0] = (xg_share){function, {(double)group.count, group.sum, 0}};
  for (size_t i = 0; i < own->by_key.count; i++) {
    const xg_key_sums *row = (const xg_key_sums *)own->by_key.rows + i;
    xg_shares_add(shares, profile, row->key, row->in[kind].calls, row->in[kind].self,
                  scratch->slots);
  }
  for (const xg_share *share = shares->items; share < shares->items + shares->count; share++) {
    candidate *row = xg_keyed_row(candidates, share->function, sizeof *row);
    if (!row)
      return xg_fail_memory();
    xg_cause *cause = &row->cause;
    cause->function = share->function;
    *(kind == XG_SLOW ? &cause->slow : &cause->typical) =
        (xg_usage){xg_per_call(group, share->usage.calls), xg_per_call(group, share->usage.self),
                   xg_per_call(group, share->usage.blocked)};
    cause->excess = cause->slow.self - cause->typical.self;
  }
  return NULL;
}

static void list_edges(const xg_profile *profile, const xg_tail_sums *own, xg_explanation *result) {
  result->edges = g_new(xg_tail_edge, own->by_key.count);
  const xg_key_sums *rows = own->by_key.rows;
  for (size_t i = 0; i < own->by_key.count && rows[i].key < profile->edge_count; i++)
    result->edges[result->edge_count++] =
        (xg_tail_edge){rows[i].key, xg_per_call(result->typical, rows[i].in[XG_TYPICAL].calls),
                       xg_per_call(result->slow, rows[i].in[XG_SLOW].calls),
                       xg_per_call(result->slow, rows[i].in[XG_SLOW].sum) -
                           xg_per_call(result->typical, rows[i].in[XG_TYPICAL].sum)};
}

/* A function that appears only in outliers gets a cause whose numbers are all zero. */
static xg_cause cause_of(const xg_keyed *candidates, uint32_t function) {
  uint32_t number = xg_index_find(&candidates->numbers, function);
  return number ? ((const candidate *)candidates->rows)[number - 1].cause : (xg_cause){0};
}

static void weigh_slow_shares(void *context, const void *bytes, size_t size) {
  xg_keyed *candidates = context;
  for (const xg_share *share = bytes; size > 0; share++, size -= sizeof *share) {
    candidate *own =
        (candidate *)candidates->rows + xg_index_find(&candidates->numbers, share->function) - 1;
    xg_cause *cause = &own->cause;
    double excess = share->usage.self - cause->typical.self;
    if (cause->excess > 0 && 2 * excess >= cause->excess) {
      cause->affected_calls++;
      cause->affected.calls += share->usage.calls;
      cause->affected.self += share->usage.self;
      cause->affected.blocked += share->usage.blocked;
      own->largest_excess = MAX(own->largest_excess, excess);
    }
  }
}

static xg_slow_call with_cause(const xg_listed_call *listed, const xg_keyed *candidates) {
  xg_slow_call call = listed->call;
  call.cause_excess = -INFINITY;
  for (const xg_share *share = listed->shares; share < listed->shares + listed->share_count;
       share++) {
    xg_usage typical = cause_of(candidates, share->function).typical;
    double excess = share->usage.self - typical.self;
    if (excess > call.cause_excess ||
        (excess == call.cause_excess && share->function < call.cause)) {
      call.cause = share->function;
      call.cause_excess = excess;
      call.cause_state =
          xg_state_of(share->function, excess, share->usage.blocked - typical.blocked);
    }
  }
  return call;
}

static void find_missed_cause(const xg_tail_sums *own, const xg_keyed *candidates,
                              xg_explanation *result) {
  uint32_t function = XG_ROOT;
  double most = -INFINITY;
  for (size_t i = 0; i < own->missed.count; i++) {
    const xg_missed *row = (const xg_missed *)own->missed.rows + i;
    double excess = row->self - row->outliers * cause_of(candidates, row->function).typical.self;
    if (excess > most || (excess == most && row->function < function)) {
      most = excess;
      function = row->function;
    }
  }
  double all = own->outliers.sum - (double)own->outliers.count * xg_group_mean(result->typical);
  double share = most / MAX(all, 1);
  if (share >= 1.0 / 3 && share >= 2 * cause_of(candidates, function).excess / result->gap) {
    result->missed_calls = own->outliers.count;
    result->missed_cause = function;
  }
}

/* Takes the longest calls by the wall clock, as many as the cut would choose. */
static void weigh_preemption(const xg_tail_sums *own, xg_explanation *result) {
  xg_wall_bucket slow = {0};
  for (size_t i = XG_BUCKET_COUNT; i-- > xg_bucket_of(result->bounds.median) + 1;) {
    double wanted = result->bounds.calls_in_cut ? (double)result->bounds.calls_in_cut - slow.count
                    : i >= xg_bucket_of(result->bounds.slow_from) ? INFINITY
                                                                  : 0;
    double part = own->wall[i].count > 0 ? CLAMP(wanted / own->wall[i].count, 0, 1) : 0;
    slow =
        (xg_wall_bucket){slow.count + part * own->wall[i].count, slow.own + part * own->wall[i].own,
                         slow.preempted + part * own->wall[i].preempted};
  }
  if (slow.preempted <= 0)
    return;
  result->wall_slow_mean = (slow.own + slow.preempted) / slow.count;
  double excess = result->wall_slow_mean - xg_group_mean(result->typical);
  result->wall_preempted_share = MIN(slow.preempted / slow.count / MAX(excess, 1), 1);
}

static void conclude(const xg_tail_sums *own, xg_keyed *candidates, xg_explanation *result) {
  for (size_t i = 0; i < own->slowest_count; i++)
    result->slowest[result->slowest_count++] = with_cause(&own->slowest[i], candidates);
  find_missed_cause(own, candidates, result);
  result->causes = g_new(xg_cause, candidates->count);
  for (size_t i = 0; i < candidates->count; i++) {
    xg_cause *cause = &result->causes[result->cause_count++];
    *cause = judge((candidate *)candidates->rows + i, result->slow.count);
    cause->state =
        xg_state_of(cause->function, cause->excess, cause->slow.blocked - cause->typical.blocked);
  }
  qsort(result->causes, result->cause_count, sizeof *result->causes, largest_first);
}

xg_error *xg_explain(const xg_profile *profile, xg_tail_sums *const *sums, size_t count,
                     xg_tail_scratch *scratch, xg_explanation *result) {
  xg_tail_sums *own = sums[0];
  xg_error *error = NULL;
  for (size_t i = 1; i < count && !error; i++)
    error = xg_tail_sums_merge(own, sums[i], result->bounds.median);
  result->typical = own->groups[XG_TYPICAL];
  result->slow = own->groups[XG_SLOW];
  result->typical_call = own->typical;
  for (size_t i = 0; i < own->unfinished_count; i++)
    result->unfinished[result->unfinished_count++] = own->unfinished[i].call;
  if (own->wall)
    weigh_preemption(own, result);
  if (error || !result->slow.count)
    return error;
  result->gap = xg_group_mean(result->slow) - xg_group_mean(result->typical);
  if (own->by_key.count)
    qsort(own->by_key.rows, own->by_key.count, sizeof(xg_key_sums), compare_keys);
  list_edges(profile, own, result);
  xg_keyed candidates = {0};
  for (xg_group_kind kind = 0; kind < XG_GROUPS && !error; kind++)
    error = average(profile, own, kind, scratch, result->function, &candidates);
  for (size_t i = 0; i < count && !error; i++)
    error = xg_spool_visit(&sums[i]->slow_shares, sizeof(xg_share), weigh_slow_shares, &candidates);
  if (!error)
    conclude(own, &candidates, result);
  xg_keyed_clear(&candidates);
  return error;
}

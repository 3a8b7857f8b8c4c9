/* From what the workers gathered about a function's calls to the causes of its tail.
 *
 * Each moment of a call is the self time of exactly one function, so the excesses add up to the
 * gap. A cause's kind compares its affected calls with typical ones: it is "more calls" if their
 * number grew by at least the square of the factor by which each call's self time grew, and
 * "slower calls" the other way round. It is a spike if one call has over two thirds of its
 * excess.
 *
 * Of the outliers that are not slow, the largest cause is named if it has at least a third of
 * their excess, and at least twice the share that it has of the gap. */
#include "analyze/tail/sums.h"

#include <math.h>
#include <stdlib.h>

/* A cause while it is being worked out. */
typedef struct {
  xg_cause cause;
  double largest_excess; /* in one slow call */
} candidate;

/* By how much the logarithm of a ratio of sampled times may be off. */
static double sampling_doubt(const xg_cause *cause, const xg_explanation *result) {
  const double before = cause->typical.samples * (double)result->typical.count,
               after = cause->affected.samples * (double)cause->affected_calls;
  return !cause->sampled           ? 0
         : before < 1 || after < 1 ? INFINITY
                                   : 2 * sqrt(1 / before + 1 / after);
}

/* Time is calls times time per call, so the logarithms of the two ratios add up. One of them
 * explains the excess alone if it is twice the other. */
static xg_cause_kind kind_of(const xg_cause *cause, double doubt) {
  if (cause->typical.calls == 0 && cause->typical.self == 0)
    return XG_ONLY_IN_SLOW;
  if (cause->typical.calls == 0 || cause->affected.calls == 0) /* only samples saw it */
    return XG_SLOWER_CALLS;
  double more = cause->affected.calls / cause->typical.calls;
  if (cause->typical.self <= 0)
    return more > 1 ? (cause->sampled ? XG_MORE_CALLS : XG_MORE_AND_SLOWER) : XG_SLOWER_CALLS;
  double slower = cause->affected.self / cause->typical.self / more;
  return log(more) >= 2 * (log(slower) - (more > 1.5 ? doubt : 0)) ? XG_MORE_CALLS
         : log(slower) >= 2 * log(more)                            ? XG_SLOWER_CALLS
                                                                   : XG_MORE_AND_SLOWER;
}

static xg_cause_spread spread_of(const candidate *own, uint64_t slow_calls) {
  const xg_cause *cause = &own->cause;
  if (cause->affected_calls > 1 && 2 * cause->affected_calls > slow_calls)
    return XG_MOST_CALLS;
  double all = (cause->affected.self - cause->typical.self) * (double)cause->affected_calls;
  return own->largest_excess > all * 2 / 3 ? XG_ONE_SPIKE : XG_SOME_CALLS;
}

static xg_cause judge(const xg_profile *profile, candidate *own, const xg_explanation *result) {
  xg_cause *cause = &own->cause;
  cause->state = xg_state_of(cause->function, cause->excess, cause->slow, cause->typical);
  cause->sampled &= cause->state == XG_WAS_RUNNING;
  if (cause->sampled && cause->excess > 0 &&
      xg_group_mean(result->slow) <
          XG_SAMPLES_IN_A_CALL * (double)profile->recording.sample_period) {
    cause->affected_calls = result->slow.count;
    cause->affected = cause->slow;
    cause->spread = XG_UNKNOWN_SPREAD;
  } else if (cause->affected_calls) {
    cause->affected.calls /= (double)cause->affected_calls;
    cause->affected.self /= (double)cause->affected_calls;
    cause->affected.blocked /= (double)cause->affected_calls;
    cause->affected.suspended /= (double)cause->affected_calls;
    cause->affected.samples /= (double)cause->affected_calls;
    cause->spread = spread_of(own, result->slow.count);
  }
  if (cause->affected_calls)
    cause->kind = kind_of(cause, sampling_doubt(cause, result));
  return *cause;
}

static int largest_first(const void *left, const void *right) {
  const xg_cause *a = left, *b = right;
  return a->excess != b->excess
             ? XG_COMPARE(b->excess, a->excess)
             : XG_COMPARE(xg_pair(a->function, a->charged_to), xg_pair(b->function, b->charged_to));
}

static int compare_keys(const void *left, const void *right) {
  return XG_COMPARE(((const xg_key_sums *)left)->key, ((const xg_key_sums *)right)->key);
}

static xg_error *average(const xg_profile *profile, const xg_tail_sums *own, xg_group_kind kind,
                         xg_tail_scratch *scratch, uint32_t function, xg_keyed *candidates) {
  const xg_call_group group = own->groups[kind];
  xg_shares *shares = &scratch->shares;
  const xg_usage whole = {.calls = (double)group.count, .self = group.sum};
  if (!xg_shares_begin(shares, (xg_share){function, whole}, 2 * own->by_key.count))
    return xg_fail_memory();
  for (size_t i = 0; i < own->by_key.count; i++) {
    const xg_key_sums *row = (const xg_key_sums *)own->by_key.rows + i;
    xg_shares_add(shares, profile, row->key, row->in[kind].calls, row->in[kind].self,
                  scratch->slots);
    /* A counted caller may have had neither a count nor a sample of its own. */
    if (row->key < profile->edge_count &&
        !profile->functions[profile->edges[row->key].caller].library)
      xg_shares_add(shares, profile,
                    xg_function_key(profile, profile->edges[row->key].caller, XG_TALLY_BLOCKED), 0,
                    0, scratch->slots);
  }
  xg_shares_finish(shares, profile, scratch->slots);
  for (const xg_share *share = shares->items; share < shares->items + shares->count; share++) {
    candidate *row = xg_keyed_row(candidates, share->function, sizeof *row);
    if (!row)
      return xg_fail_memory();
    xg_cause *cause = &row->cause;
    cause->function = share->function;
    *(kind == XG_SLOW ? &cause->slow : &cause->typical) = (xg_usage){
        xg_per_call(group, share->usage.calls), xg_per_call(group, share->usage.self),
        xg_per_call(group, share->usage.blocked), xg_per_call(group, share->usage.samples),
        xg_per_call(group, share->usage.suspended)};
    const xg_share_samples *samples = &shares->samples[share - shares->items];
    const xg_edge *edge = xg_paying_edge(profile, share->function);
    cause->sampled |= samples->lent > 0 || samples->borrowed > 0 ||
                      (edge ? edge->calls : profile->functions[share->function].calls).untimed;
    cause->excess = cause->slow.self - cause->typical.self;
  }
  return NULL;
}

static void list_edges(const xg_profile *profile, const xg_tail_sums *own, xg_explanation *result) {
  result->edges = g_new(xg_tail_edge, own->by_key.count);
  const xg_key_sums *rows = own->by_key.rows;
  for (size_t i = 0; i < own->by_key.count && rows[i].key < profile->edge_count; i++)
    if (!profile->functions[profile->edges[rows[i].key].caller].library &&
        !profile->functions[profile->edges[rows[i].key].callee].library)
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
      cause->affected.suspended += share->usage.suspended;
      cause->affected.samples += share->usage.samples;
      own->largest_excess = MAX(own->largest_excess, excess);
    }
  }
}

static xg_slow_call with_cause(const xg_profile *profile, const xg_listed_call *listed,
                               const xg_keyed *candidates) {
  xg_slow_call call = listed->call;
  call.cause_excess = -INFINITY;
  for (const xg_share *share = listed->shares; share < listed->shares + listed->share_count;
       share++) {
    if (xg_paying_edge(profile, share->function))
      continue;
    xg_usage typical = cause_of(candidates, share->function).typical;
    double excess = share->usage.self - typical.self;
    if (excess > call.cause_excess ||
        (excess == call.cause_excess && share->function < call.cause)) {
      call.cause = share->function;
      call.cause_excess = excess;
      call.cause_state = xg_state_of(share->function, excess, share->usage, typical);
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

static void conclude(const xg_profile *profile, const xg_tail_sums *own, xg_keyed *candidates,
                     xg_explanation *result) {
  for (size_t i = 0; i < own->slowest_count; i++)
    result->slowest[result->slowest_count++] = with_cause(profile, &own->slowest[i], candidates);
  find_missed_cause(own, candidates, result);
  result->causes = g_new(xg_cause, candidates->count);
  result->in_libraries = g_new(xg_cause, candidates->count);
  for (size_t i = 0; i < candidates->count; i++) {
    xg_cause cause = judge(profile, (candidate *)candidates->rows + i, result);
    const xg_edge *edge = xg_paying_edge(profile, cause.function);
    if (!edge) {
      result->causes[result->cause_count++] = cause;
    } else if (!profile->functions[result->function].library) {
      cause.function = edge->callee;
      cause.charged_to = edge->caller;
      result->in_libraries[result->in_library_count++] = cause;
    }
  }
  qsort(result->causes, result->cause_count, sizeof *result->causes, largest_first);
  qsort(result->in_libraries, result->in_library_count, sizeof *result->causes, largest_first);
}

/* A span has no code, so its own part is its time in the queue. */
static void name_queue(xg_explanation *result) {
  for (size_t i = 0; i < result->cause_count; i++)
    if (result->causes[i].function == result->function)
      result->causes[i].state = XG_WAS_QUEUED;
  for (size_t i = 0; i < result->slowest_count; i++)
    if (result->slowest[i].cause == result->function)
      result->slowest[i].cause_state = XG_WAS_QUEUED;
}

static xg_error *explain_requests(const xg_profile *profile, xg_tail_sums *const *sums,
                                  size_t count, xg_explanation *result) {
  const xg_function *function = &profile->functions[result->function];
  if (function->span)
    name_queue(result);
  xg_label_sums **labels = g_new(xg_label_sums *, count);
  for (size_t i = 0; i < count; i++) {
    labels[i] = &sums[i]->labels;
    GArray *queues = sums[i]->queues;
    if (queues && result->queues)
      g_array_append_vals(result->queues, queues->data, queues->len);
    else if (queues)
      result->queues = g_array_ref(queues);
  }
  uint64_t queued = 0;
  for (guint i = 0; result->queues && i < result->queues->len; i++) {
    const xg_call_ref *queue = &g_array_index(result->queues, xg_call_ref, i);
    queued += queue->end - queue->start;
  }
  result->slow_queued = xg_per_call(result->slow, (double)queued);
  xg_error *error = xg_find_chief_label(
      labels, count, result->slow.sum - (double)result->slow.count * (double)result->bounds.median,
      xg_timed_count(&function->calls), &result->chief_label);
  g_free(labels);
  return error;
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
    conclude(profile, own, &candidates, result);
  xg_keyed_clear(&candidates);
  return error ? error : explain_requests(profile, sums, count, result);
}

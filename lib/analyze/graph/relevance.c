/* Functions are ranked by cost, by self time and by each statistic of interest, and the rankings
 * take turns. So the slowest rare call is chosen as early as the costliest function. */
#include "analyze/graph/relevance.h"

#include "profile/threads.h"
#include "support/containers/array.h"

#include <float.h>

/* What one callee explains of a function's value counts for this little, so that a chain of
 * wrappers does not crowd out the functions that do the work. */
static const double inherited_worth = 0.1;

/* The weight of the ranking by self time, where that by cost has 1. The statistics that the user
 * asked for share another 1. */
static const double self_turns = 0.6;
/* Enough to show where one or two kinds of thread idle. */
static const double idle_turns = 0.08;
/* Spans and the rows of --by-label mostly only wrap their callees, but the user has asked for them.
 */
static const double request_turns = 1;

/* The share of the whole from which a wait for another function gets an arrow. */
static const double notable_wait = 0.01;
enum { MOST_WAITS = 5 };

xg_stat xg_cost_stat(const xg_profile *profile) {
  static const xg_stat_kind kinds[] = {XG_STAT_TOTAL, XG_STAT_SUM, XG_STAT_SELF, XG_STAT_COUNT};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (profile->stats & XG_HAS(kinds[i]))
      return (xg_stat){kinds[i], 0};
  return XG_STAT(NONE);
}

/* fmin and fmax would be calls, for the sake of NaN. */
static double lesser(double a, double b) {
  return MIN(a, b);
}

static double greater(double a, double b) {
  return MAX(a, b);
}

static void *for_each_edge(const xg_profile *profile, size_t item_size) {
  void *items = g_malloc0_n(profile->edge_count, item_size);
  xg_use_huge_pages(items, profile->edge_count * item_size);
  return items;
}

static double value_of(const xg_profile *profile, const xg_calls *calls, xg_stat stat) {
  double value;
  return xg_calls_value(profile, calls, stat, &value) ? value : 0;
}

static double share_of(const xg_profile *profile, const xg_calls *calls, xg_stat stat) {
  uint64_t whole = stat.kind == XG_STAT_COUNT ? profile->call_count : profile->whole;
  return whole ? lesser(value_of(profile, calls, stat) / (double)whole, 1) : 0;
}

/* An open call whose time is not known takes its share from the calls beneath it. */
static void estimate_open_calls(const xg_profile *profile, xg_stat cost, double *shares) {
  GPtrArray *unended = g_ptr_array_new();
  for (size_t i = 0; i < profile->edge_count; i++) {
    xg_edge *edge = &profile->edges[i];
    if (profile->functions[edge->caller].calls.open)
      shares[edge->caller] =
          lesser(shares[edge->caller] + share_of(profile, &edge->calls, cost), 1);
    if (edge->calls.open && !profile->functions[edge->callee].calls.count)
      g_ptr_array_add(unended, edge);
  }
  /* Open calls come in chains. What is higher up than this is shown only as a path's start. */
  enum { LONGEST_CHAIN = 16 };
  for (unsigned pass = 0; pass < LONGEST_CHAIN; pass++) {
    for (guint i = 0; i < unended->len; i++) {
      const xg_edge *edge = unended->pdata[i];
      shares[edge->caller] = greater(shares[edge->caller], shares[edge->callee]);
    }
  }
  g_ptr_array_unref(unended);
}

static double *measure_functions(const xg_profile *profile) {
  xg_stat cost = xg_cost_stat(profile);
  double *shares = g_new0(double, profile->function_count);
  if ((profile->anomalies.open && !profile->recording.times_open_calls) || profile->filtered)
    estimate_open_calls(profile, cost, shares);
  for (size_t i = 1; i < profile->function_count; i++)
    shares[i] = greater(shares[i], share_of(profile, &profile->functions[i].calls, cost));
  shares[XG_ROOT] = 1;
  return shares;
}

static double *measure_edges(const xg_profile *profile, const double *function_shares,
                             xg_arc *arcs) {
  xg_stat stat = profile->stats & XG_HAS(XG_STAT_SUM) ? XG_STAT(SUM) : xg_cost_stat(profile);
  double *shares = for_each_edge(profile, sizeof(double));
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    double most = lesser(function_shares[edge->caller], function_shares[edge->callee]);
    const bool timed_open = xg_calls_time(profile, &edge->calls) > edge->calls.sum;
    const bool unmeasured = edge->calls.open && !edge->calls.count && !timed_open;
    const bool by_total = timed_open || edge->calls.idle_total;
    shares[i] =
        unmeasured && !by_total
            ? most
            : lesser(most, share_of(profile, &edge->calls, by_total ? XG_STAT(TOTAL) : stat));
    arcs[i] = (xg_arc){edge->caller, edge->callee, shares[i]};
  }
  return shares;
}

/* Raises each score to `turns` divided by the function's rank, so a ranking with more turns gets
 * more functions into the picture. `edge_values` may be NULL. */
static void rank_by(const xg_profile *profile, const xg_arc *arcs, const double *values,
                    const double *edge_values, double turns, double *scores) {
  double *own = g_memdup2(values, profile->function_count * sizeof *values);
  for (size_t i = 0; edge_values && i < profile->edge_count; i++) {
    const uint32_t caller = arcs[i].caller;
    const double left =
        values[caller] - (1 - inherited_worth) * lesser(edge_values[i], values[caller]);
    if (caller != arcs[i].callee)
      own[caller] = lesser(own[caller], left);
  }
  GArray *ranked = xg_best_first(own, profile->function_count);
  for (guint rank = 0; rank < ranked->len; rank++) {
    double *score = &scores[g_array_index(ranked, uint32_t, rank)];
    *score = greater(*score, turns / (double)(rank + 1));
  }
  g_array_unref(ranked);
  g_free(own);
}

static double *values_of_functions(const xg_profile *profile, xg_stat stat) {
  double *values = g_new0(double, profile->function_count);
  for (size_t i = 1; i < profile->function_count; i++)
    values[i] = value_of(profile, &profile->functions[i].calls, stat);
  return values;
}

/* The edge with the largest value weighs as much as one that has all the time. */
static void weigh_arcs(const xg_profile *profile, const double *edge_values, xg_arc *arcs) {
  double largest = 0;
  for (size_t i = 0; i < profile->edge_count; i++)
    largest = greater(largest, edge_values[i]);
  for (size_t i = 0; largest > 0 && i < profile->edge_count; i++)
    arcs[i].weight = greater(arcs[i].weight, edge_values[i] / largest);
}

/* The edge of each function's slowest call outweighs the others into it, so that the way to that
 * call can be followed. */
static void favour_slowest_calls(const xg_profile *profile, const double *maxima,
                                 const double *edge_maxima, const double *shares, xg_arc *arcs) {
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    if (edge_maxima[i] == maxima[arcs[i].callee] && edge_maxima[i] > 0)
      arcs[i].weight = greater(arcs[i].weight, shares[edge->callee]);
  }
}

static uint64_t calls_begun(const xg_calls *calls) {
  return calls->count + calls->open;
}

/* A phase runs once in a thread or in another phase, and nothing else calls it. Where there is
 * nothing but phases, they are all that can be compared. */
static bool *find_phases(const xg_profile *profile) {
  uint32_t *other_callers = g_new0(uint32_t, profile->function_count);
  size_t *first_edges = g_new0(size_t, profile->function_count + 1);
  for (size_t i = profile->edge_count; i-- > 0;) {
    other_callers[profile->edges[i].callee]++;
    first_edges[profile->edges[i].caller] = i;
  }
  bool *found = g_new0(bool, profile->function_count);
  uint32_t *phases = g_new0(uint32_t, profile->function_count);
  size_t count = profile->threads > 0;
  for (size_t next = 0; next < count; next++) {
    const uint32_t caller = phases[next];
    const uint64_t once =
        caller ? calls_begun(&profile->functions[caller].calls) : profile->threads;
    for (const xg_edge *edge = profile->edges + first_edges[caller];
         edge < profile->edges + profile->edge_count && edge->caller == caller; edge++)
      if (calls_begun(&edge->calls) <= once && !edge->calls.untimed &&
          !--other_callers[edge->callee])
        found[phases[count++] = edge->callee] = true;
  }
  bool any_other = false;
  for (size_t i = 1; i < profile->function_count; i++)
    any_other |=
        !found[i] && xg_timed_count(&profile->functions[i].calls) && !profile->functions[i].library;
  for (size_t i = 1; i < profile->function_count; i++)
    found[i] &= any_other;
  g_free(phases);
  g_free(first_edges);
  g_free(other_callers);
  return found;
}

static void rank_by_interest(const xg_profile *profile, xg_stat stat, double turns, bool reweigh,
                             const xg_relevance *relevance, double *scores, xg_arc *arcs) {
  const double *shares = relevance->function_shares;
  double *values = values_of_functions(profile, stat);
  double *edge_values = for_each_edge(profile, sizeof(double));
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    edge_values[i] = value_of(profile, &edge->calls, stat);
    const xg_calls *callee = &profile->functions[edge->callee].calls;
    /* A phase that is slow in its own code is still worth showing. */
    const bool spans = relevance->phases[edge->callee] && callee->self < callee->total / 2;
    if (xg_is_latency(stat) && (spans || xg_is_idle(&edge->calls)))
      values[edge->callee] = edge_values[i] = 0;
  }
  /* A function may be slow only for one rare caller. */
  for (size_t i = 0; i < profile->edge_count; i++)
    values[arcs[i].callee] = greater(values[arcs[i].callee], edge_values[i]);
  bool inclusive = stat.kind != XG_STAT_COUNT && stat.kind != XG_STAT_SELF;
  rank_by(profile, arcs, values, inclusive ? edge_values : NULL, turns, scores);
  /* A counted function belongs where its time was spent, and not at its few timed calls. */
  for (size_t i = 0; i < profile->edge_count; i++)
    edge_values[i] = profile->functions[arcs[i].callee].calls.untimed ? 0 : edge_values[i];
  if (reweigh)
    weigh_arcs(profile, edge_values, arcs);
  if (reweigh && stat.kind == XG_STAT_MAX)
    favour_slowest_calls(profile, values, edge_values, shares, arcs);
  g_free(edge_values);
  g_free(values);
}

static int longest_first(const void *left, const void *right) {
  return XG_COMPARE(((const xg_notable_wait *)right)->total,
                    ((const xg_notable_wait *)left)->total);
}

/* Both ends of each must be in the picture. */
static GArray *find_notable_waits(const xg_profile *profile, double *scores) {
  GArray *waits = g_array_new(FALSE, FALSE, sizeof(xg_notable_wait));
  if (!profile->holds)
    return waits;
  GHashTable *indexes = xg_functions_by_name(profile);
  for (guint i = 0; i < profile->holds->len; i++) {
    const xg_hold *hold = &g_array_index(profile->holds, xg_hold, i);
    const xg_notable_wait wait = {GPOINTER_TO_UINT(g_hash_table_lookup(indexes, hold->waiter)),
                                  GPOINTER_TO_UINT(g_hash_table_lookup(indexes, hold->holder)),
                                  hold->count, hold->total};
    if (wait.waiter && wait.holder && (double)wait.total >= notable_wait * (double)profile->whole)
      g_array_append_val(waits, wait);
  }
  g_hash_table_unref(indexes);
  g_array_sort(waits, longest_first);
  g_array_set_size(waits, MIN(waits->len, MOST_WAITS));
  for (guint i = 0; i < waits->len; i++) {
    const xg_notable_wait *wait = &g_array_index(waits, xg_notable_wait, i);
    scores[wait->waiter] = greater(scores[wait->waiter], self_turns / (i + 2));
    scores[wait->holder] = greater(scores[wait->holder], self_turns / (i + 2));
  }
  return waits;
}

static bool is_new_interest(const xg_interest *interest, size_t index) {
  xg_stat stat = interest->stats[index];
  for (size_t i = 0; i < index; i++)
    if (interest->stats[i].kind == stat.kind && interest->stats[i].percentile == stat.percentile)
      return false;
  return stat.kind != XG_STAT_NONE;
}

void xg_relevance_measure(const xg_profile *profile, const xg_interest *interest,
                          xg_relevance *relevance) {
  double *function_shares = measure_functions(profile);
  xg_arc *arcs = for_each_edge(profile, sizeof *arcs);
  double *edge_shares = measure_edges(profile, function_shares, arcs);

  *relevance = (xg_relevance){.function_shares = function_shares,
                              .edge_shares = edge_shares,
                              .phases = find_phases(profile)};

  double *scores = g_new0(double, profile->function_count);
  rank_by(profile, arcs, function_shares, edge_shares, 1, scores);
  double *self_times = values_of_functions(profile, XG_STAT(SELF));
  rank_by(profile, arcs, self_times, NULL, self_turns, scores);
  for (size_t i = 1; i < profile->function_count; i++)
    self_times[i] = (double)profile->functions[i].calls.idle;
  rank_by(profile, arcs, self_times, NULL, idle_turns, scores);
  for (size_t i = 1; i < profile->function_count; i++) {
    const xg_function *each = &profile->functions[i];
    self_times[i] =
        each->span || each->label ? (double)(each->calls.total + each->calls.queued) : 0;
  }
  rank_by(profile, arcs, self_times, NULL, request_turns, scores);
  g_free(self_times);
  relevance->waits = find_notable_waits(profile, scores);
  double interests = 0;
  for (size_t i = 0; i < interest->stat_count; i++)
    interests += is_new_interest(interest, i);
  bool reweigh = interest->edge_share == 0; /* a threshold needs the weights to stay shares */
  for (size_t i = 0; i < interest->stat_count; i++) {
    if (is_new_interest(interest, i))
      rank_by_interest(profile, interest->stats[i], 1 / interests, reweigh, relevance, scores,
                       arcs);
  }
  for (size_t i = 1; i < profile->function_count; i++)
    scores[i] = function_shares[i] < interest->node_share ? 0 : greater(scores[i], DBL_MIN);

  relevance->graph = (xg_scored_graph){.scores = scores,
                                       .function_count = profile->function_count,
                                       .arcs = arcs,
                                       .arc_count = profile->edge_count,
                                       .min_weight = interest->edge_share};
}

void xg_relevance_clear(xg_relevance *relevance) {
  g_free((double *)relevance->graph.scores);
  g_free((xg_arc *)relevance->graph.arcs);
  g_free(relevance->function_shares);
  g_free(relevance->edge_shares);
  g_free(relevance->phases);
  g_array_unref(relevance->waits);
}

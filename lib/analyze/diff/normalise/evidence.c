/* Fixed work makes the same calls however fast it runs, and more calls take more time. A loop that
 * goes by the clock makes fewer when it is slowed, and takes about as long. */
#include "analyze/diff/normalise/evidence.h"

#include "analyze/diff/normalise/loops.h"

#include <math.h>

/* A throttled run gets about a third of the time. Less than this part shows that it mattered. */
static const double throttled_part = 0.7;
/* Counts that differ by less are the same work, as when threads race. */
static const double least_difference = 0.03;
/* With fewer calls, a loop that runs to a deadline can make the same number in every run. */
enum { FEW_CALLS = 50, RUNS_FOR_A_SPREAD = 3 };

static size_t first_run(const xg_evidence *evidence, xg_side side) {
  return side == XG_HEAD ? evidence->matched->counts[XG_BASE] : 0;
}

static bool is_proportional(const xg_edge_runs *caller, const xg_edge_runs *edge, size_t first,
                            size_t count) {
  bool same = true;
  for (size_t i = first + 1; i < first + count; i++)
    same &= edge->calls[i] * caller->calls[first] == edge->calls[first] * caller->calls[i];
  return same;
}

bool xg_follows_caller(const xg_evidence *evidence, const xg_edge_runs *caller,
                       const xg_edge_runs *edge) {
  return is_proportional(caller, edge, 0, evidence->matched->count);
}

static const xg_function *find_throttled(const xg_evidence *evidence, uint32_t row) {
  const xg_function *base = xg_matched_function(evidence->matched, XG_BASE, row);
  return base && evidence->throttled
             ? g_hash_table_lookup(evidence->in_throttled, xg_loop_key(base))
             : NULL;
}

/* The part of its usual calls that the throttled run made, or NAN. */
static double part_when_throttled(const xg_evidence *evidence, const xg_edge_runs *edge) {
  const xg_function *from = find_throttled(evidence, edge->caller),
                    *to = find_throttled(evidence, edge->callee);
  const xg_edge *found =
      from && to ? xg_profile_find_edge(evidence->throttled,
                                        (uint32_t)(from - evidence->throttled->functions),
                                        (uint32_t)(to - evidence->throttled->functions))
                 : NULL;
  return found && edge->side_calls[XG_BASE]
             ? (double)(found->calls.count + found->calls.open) / edge->side_calls[XG_BASE]
             : NAN;
}

bool xg_varies_by_run(const xg_evidence *evidence, const xg_edge_runs *caller,
                      const xg_edge_runs *edge) {
  const size_t *counts = evidence->matched->counts;
  return fabs(part_when_throttled(evidence, edge) - 1) > 0 ||
         !is_proportional(caller, edge, 0, counts[XG_BASE]) ||
         !is_proportional(caller, edge, counts[XG_BASE], counts[XG_HEAD]);
}

/* As when items are taken in batches: the calls differ, but those beneath them do not. */
static bool does_same_work_beneath(const xg_evidence *evidence, const xg_edge_runs *edge) {
  const xg_profile *both = evidence->both;
  bool same = false;
  for (size_t i = evidence->first_edges[edge->callee];
       i < evidence->first_edges[edge->callee + 1] && !same; i++) {
    if (4 * both->edges[i].calls.total < both->functions[edge->callee].calls.total)
      continue;
    xg_edge_runs inner = xg_edge_runs_read(evidence->matched, edge->callee, both->edges[i].callee);
    const double throttled = part_when_throttled(evidence, &inner);
    same = inner.calls[0] >= MIN(edge->side_calls[XG_BASE], edge->side_calls[XG_HEAD]) &&
           (isnan(throttled) || throttled == 1);
    for (size_t run = 1; run < evidence->matched->count; run++)
      same &= inner.calls[run] == inner.calls[0];
    xg_edge_runs_clear(&inner);
  }
  return same;
}

static bool is_named_like_clock(const xg_evidence *evidence, uint32_t row) {
  return g_regex_match_simple("now|clock|time|tick|tsc|elapsed|seconds",
                              evidence->both->functions[row].name, G_REGEX_CASELESS | G_REGEX_RAW,
                              0);
}

/* The time of the calls together with the caller's own code, which may be inlined into the loop. */
static double seconds_of(const xg_edge_runs *caller, const xg_edge_runs *edge, xg_side side) {
  return edge->side_seconds[side] + caller->side_seconds[side];
}

/* Whether more calls took correspondingly more time. */
static bool time_follows_calls(const xg_edge_runs *caller, const xg_edge_runs *edge) {
  const double *calls = edge->side_calls;
  return log(seconds_of(caller, edge, XG_HEAD) / seconds_of(caller, edge, XG_BASE)) /
             log(calls[XG_HEAD] / calls[XG_BASE]) >=
         0.5 * MIN(edge->side_seconds[XG_BASE] / seconds_of(caller, edge, XG_BASE), 1);
}

typedef struct {
  double least, most;
} range;

static void widen(range *seen, double value) {
  *seen = (range){MIN(seen->least, value), MAX(seen->most, value)};
}

static double spread_of(range seen) {
  return log(seen.most / seen.least);
}

/* Whether the calls vary far more between the runs of a side than their time does. With `by_run`
 * it is the whole run's time, which unlike theirs includes preemption and the tracer. */
static bool keeps_time(const xg_evidence *evidence, const xg_edge_runs *caller,
                       const xg_edge_runs *edge, xg_side side, bool by_run) {
  const size_t first = first_run(evidence, side), count = evidence->matched->counts[side];
  range calls = {INFINITY, 0}, time = calls;
  for (size_t i = first; i < first + count; i++) {
    const xg_profile *run = evidence->matched->runs[i];
    widen(&calls, edge->calls[i]);
    widen(&time, by_run ? xg_profile_seconds(run, (double)run->duration) / (double)run->runs
                        : edge->seconds[i] + caller->seconds[i]);
  }
  return count >= RUNS_FOR_A_SPREAD && calls.least > 0 && time.least > 0 &&
         spread_of(calls) > 0.002 && spread_of(time) < spread_of(calls) / 4;
}

/* Doubling from n makes n(2^k - 1) calls, and a few more rounds of the last size do not hide it. */
static bool differ_by_doubling(double fewer, double more) {
  for (double factor = 2; fewer > 0 && factor * fewer < more; factor *= 2) {
    const double start = (more - factor * fewer) / (factor - 1);
    const bool round = start == exp2(rint(log2(start))) || start == pow(10, rint(log10(start)));
    if (start >= 1 && round && fmod(fewer + start, 16 * start) == 0)
      return true;
  }
  return false;
}

static bool was_doubled(const xg_evidence *evidence, const xg_edge_runs *edge) {
  range calls = {INFINITY, 0};
  for (size_t i = 0; i < evidence->matched->count; i++)
    widen(&calls, edge->calls[i]);
  return differ_by_doubling(calls.least, calls.most);
}

/* For counts that are the same in all runs of a side: only a deadline would give these. */
static bool fills_same_time(const xg_edge_runs *caller, const xg_edge_runs *edge) {
  const double fewer = MIN(edge->side_calls[XG_BASE], edge->side_calls[XG_HEAD]),
               more = MAX(edge->side_calls[XG_BASE], edge->side_calls[XG_HEAD]);
  const bool chosen_by_author =
      more >= FEW_CALLS && (fmod(more, fewer) == 0 || fmod(more, 100) == 0 || fmod(more, 64) == 0);
  return !chosen_by_author &&
         fabs(log(seconds_of(caller, edge, XG_HEAD) / seconds_of(caller, edge, XG_BASE))) <
             0.1 + caller->side_calls[XG_BASE] / fewer;
}

static bool shows_in_runs(const xg_evidence *evidence, const xg_edge_runs *caller,
                          const xg_edge_runs *edge, bool may_be_exact) {
  const double *calls = edge->side_calls;
  const bool shared = calls[XG_BASE] && calls[XG_HEAD];
  const bool differs = shared && fabs(log(calls[XG_HEAD] / calls[XG_BASE])) >= least_difference;
  const bool followed = differs && time_follows_calls(caller, edge);
  bool steady = true, steady_run = false;
  for (xg_side side = 0; side < XG_SIDES; side++) {
    steady &= !calls[side] || keeps_time(evidence, caller, edge, side, false);
    steady_run |= keeps_time(evidence, caller, edge, side, true);
  }
  if (steady || (steady_run && !followed) || was_doubled(evidence, edge))
    return true;
  return differs && !followed &&
         (xg_varies_by_run(evidence, caller, edge) ||
          (may_be_exact && fills_same_time(caller, edge)));
}

bool xg_goes_by_clock(const xg_evidence *evidence, const xg_edge_runs *caller,
                      const xg_edge_runs *edge) {
  const xg_side side = edge->side_calls[XG_BASE] ? XG_BASE : XG_HEAD;
  const double most = MAX(edge->side_calls[XG_BASE], edge->side_calls[XG_HEAD]);
  if (most < 2 * caller->side_calls[side] || most < 3)
    return false;
  /* Reading the clock counts a loop's turns, but it is no work, as in a busy wait. */
  const bool reads_clock = edge->side_seconds[side] < 200e-9 * edge->side_calls[side] &&
                           is_named_like_clock(evidence, edge->callee);
  if (reads_clock && caller->side_seconds[side] < 300e-9 * edge->side_calls[side])
    return false;
  const double throttled = part_when_throttled(evidence, edge);
  const bool heavy = reads_clock ||
                     4 * edge->side_seconds[XG_BASE] >= caller->side_seconds[XG_BASE] ||
                     4 * edge->side_seconds[XG_HEAD] >= caller->side_seconds[XG_HEAD];
  return (throttled < throttled_part || (heavy && !xg_follows_caller(evidence, caller, edge) &&
                                         shows_in_runs(evidence, caller, edge, throttled != 1))) &&
         !does_same_work_beneath(evidence, edge);
}

static double running_seconds(const xg_profile *run, const xg_function *function) {
  return xg_profile_seconds(run, (double)(function->calls.self - xg_blocked_self(run, function)));
}

/* A short busy wait is a usual stand-in for fixed work, so only a few long calls count. */
bool xg_spins_to_deadline(const xg_evidence *evidence, const xg_edge_runs *function) {
  const xg_profile *run = evidence->matched->runs[0], *throttled = evidence->throttled;
  const xg_function *usual = xg_profile_find_id(run, function->callee),
                    *slowed = find_throttled(evidence, function->callee);
  if (!usual || !slowed || function->side_calls[XG_BASE] > 3 || !run->recording.knows_waits)
    return false;
  const double seconds = xg_profile_seconds(run, (double)run->duration);
  const double running = running_seconds(run, usual);
  const double own = running + xg_profile_seconds(run, (double)usual->preempted);
  return running > 0.02 && own > seconds / 2 &&
         running_seconds(throttled, slowed) < throttled_part * running &&
         xg_profile_seconds(throttled, (double)(slowed->calls.self + slowed->preempted)) <
             1.25 * own;
}

/* Fixed work makes the same calls however fast it runs, and more calls take more time. A loop that
 * goes by the clock makes fewer when it is slowed, and takes about as long. */
#include "analyze/diff/normalise/evidence.h"

#include "analyze/diff/normalise/loops.h"

#include <math.h>

/* A throttled run gets about a third of the time. Less than this part shows that it mattered. */
static const double throttled_part = 0.7;
/* Counts that differ by less are the same work, as when threads race. */
static const double least_difference = 0.03;
/* A loop that takes this many times as long on one side does not run to the same deadline. */
static const double other_length = 1.4;
/* With fewer calls, a loop that runs to a deadline can make the same number in every run. */
enum { FEW_CALLS = 50, RUNS_FOR_A_SPREAD = 3, MOST_ROUNDS = 64 };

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

/* Doubling from n makes n(2^k - 1) calls, and a few more rounds of the last size do not hide it.
 * Rounds that grow tenfold make a ninth of n(10^k - 1). */
static bool differ_by_rounds(double fewer, double more, unsigned growth) {
  fewer *= growth - 1;
  more *= growth - 1;
  for (uint64_t factor = growth; factor < UINT32_MAX && (double)factor * fewer < more;
       factor *= growth) {
    const double start = (more - (double)factor * fewer) / (double)(factor - 1);
    const bool round = start == exp2(rint(log2(start))) || start == pow(10, rint(log10(start)));
    if (start >= 1 && round && fewer > 0 &&
        fmod(fewer + start, (growth == 2 ? 16 : 100) * start) == 0)
      return true;
  }
  return false;
}

static bool grows_in_rounds(const xg_evidence *evidence, const xg_edge_runs *edge) {
  range calls = {INFINITY, 0};
  for (size_t i = 0; i < evidence->matched->count; i++)
    widen(&calls, edge->calls[i]);
  return differ_by_rounds(calls.least, calls.most, 2) ||
         differ_by_rounds(calls.least, calls.most, 10);
}

/* Both sides of a benchmark run to one deadline. A loop that lasts longer on one side, and makes
 * the whole run do so, is a wait, whose length is what matters. */
static bool lasts_otherwise(const xg_evidence *evidence, const xg_edge_runs *caller,
                            const xg_edge_runs *edge) {
  double run = 0;
  for (size_t i = 0; i < evidence->matched->count; i++) {
    const xg_profile *profile = evidence->matched->runs[i];
    const xg_side side = xg_side_of_run(evidence->matched, i);
    run += (side == XG_HEAD ? 1 : -1) / (double)evidence->matched->counts[side] *
           log(xg_profile_seconds(profile, (double)profile->duration + 1) / (double)profile->runs);
  }
  const double loop = log(seconds_of(caller, edge, XG_HEAD) / seconds_of(caller, edge, XG_BASE));
  return edge->side_calls[XG_BASE] && edge->side_calls[XG_HEAD] && run * loop > 0 &&
         MIN(fabs(run), fabs(loop)) > log(other_length) && !grows_in_rounds(evidence, edge);
}

/* Whether other threads do as much fixed work, for which this loop may only be polling. */
static bool runs_beside_work(const xg_evidence *evidence, const xg_edge_runs *edge) {
  const xg_profile *both = evidence->both;
  /* A run that took no longer when it was throttled waited for no work. */
  if (evidence->throttled && (double)evidence->throttled->duration <
                                 other_length * (double)evidence->matched->runs[0]->duration)
    return false;
  double fixed = 0;
  for (uint32_t row = 1; row < both->function_count && both->threads > both->runs; row++) {
    const xg_function *function = &both->functions[row];
    const uint64_t running = function->calls.self - xg_blocked_self(both, function);
    if (row == edge->caller || 1000 * (double)running < (double)both->whole)
      continue;
    xg_edge_runs own = xg_edge_runs_read(evidence->matched, XG_ANY_CALLER, row);
    bool same = true;
    for (size_t i = 1; i < evidence->matched->count; i++)
      same &= own.calls[i] == own.calls[0];
    fixed += same ? xg_profile_seconds(both, (double)running) / (double)both->runs : 0;
    xg_edge_runs_clear(&own);
  }
  return 4 * fixed > edge->side_seconds[XG_BASE] && fixed > 0;
}

bool xg_takes_growing_batches(const xg_evidence *evidence, uint32_t row) {
  const xg_profile *both = evidence->both;
  const xg_calls *calls = &both->functions[row].calls;
  double middle, high;
  return calls->count >= 6 * both->runs && calls->count <= MOST_ROUNDS * both->runs &&
         xg_calls_value(both, calls, XG_PERCENTILE(XG_P50), &middle) &&
         xg_calls_value(both, calls, XG_PERCENTILE(XG_P90), &high) && high >= 8 * middle &&
         middle >= 2 * (double)calls->min;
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
  if (steady || (steady_run && !followed) || grows_in_rounds(evidence, edge))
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
  const bool shows =
      throttled < throttled_part || (heavy && !xg_follows_caller(evidence, caller, edge) &&
                                     shows_in_runs(evidence, caller, edge, throttled != 1));
  return shows && !does_same_work_beneath(evidence, edge) &&
         !lasts_otherwise(evidence, caller, edge) && !runs_beside_work(evidence, edge) &&
         !xg_takes_growing_batches(evidence, edge->callee);
}

static double running_seconds(const xg_profile *run, const xg_function *function) {
  return xg_profile_seconds(run, (double)(function->calls.self - xg_blocked_self(run, function)));
}

/* A short busy wait is a usual stand-in for fixed work, so only a few long calls count. */
double xg_uncounted_share(const xg_evidence *evidence, const xg_edge_runs *function) {
  const xg_profile *run = evidence->matched->runs[0], *throttled = evidence->throttled;
  const xg_function *usual = xg_profile_find_id(run, function->callee),
                    *slowed = find_throttled(evidence, function->callee);
  if (!usual || !run->duration)
    return 0;
  const double own = (double)(usual->calls.self - xg_blocked_self(run, usual) + usual->preempted);
  const bool batches = xg_takes_growing_batches(evidence, function->callee);
  bool uncounted = false;
  for (size_t i = 1; i < evidence->matched->count; i++)
    uncounted |= batches && function->calls[i] != function->calls[0];
  if (slowed && run->recording.knows_waits && (batches || function->side_calls[XG_BASE] <= 3))
    uncounted |=
        running_seconds(run, usual) > 0.02 &&
        running_seconds(throttled, slowed) < throttled_part * running_seconds(run, usual) &&
        xg_profile_seconds(throttled, (double)(slowed->calls.self + slowed->preempted)) <
            (batches ? 2 : 1.25) * xg_profile_seconds(run, own);
  return uncounted ? own / (double)run->duration : 0;
}

/* All of a side's counts are multiples of that number. A common factor can be luck, so the shortest
 * round, which is of one repetition, must agree. */
double xg_ratio_of_calls(const xg_evidence *evidence, const xg_edge_runs *edge) {
  const xg_matched *matched = evidence->matched;
  uint64_t factors[XG_SIDES] = {0};
  double shortest[XG_SIDES] = {INFINITY, INFINITY};
  for (size_t i = 0; i < matched->count; i++) {
    const xg_side side = xg_side_of_run(matched, i);
    const xg_function *caller = xg_profile_find_id(matched->runs[i], edge->caller);
    if (!caller || caller->calls.untimed || !edge->calls[i] ||
        matched->counts[side] < RUNS_FOR_A_SPREAD)
      return 1;
    factors[side] = xg_common_divisor(factors[side], (uint64_t)edge->calls[i]);
    const double seconds = xg_profile_seconds(matched->runs[i], (double)caller->calls.min);
    shortest[side] =
        MIN(shortest[side], seconds * edge->side_calls[side] / edge->side_seconds[side]);
  }
  const double ratio = (double)factors[XG_HEAD] / (double)factors[XG_BASE];
  const double miss = log(shortest[XG_HEAD] / shortest[XG_BASE] / ratio);
  return fabs(log(ratio)) > 0.2 && fabs(miss) < fabs(log(ratio)) / 4 ? ratio : 1;
}

/* Every function begins timed, and stays so while that costs little. Once calls come faster than a
 * limit allows, the shortest and most called functions are counted. */
#include "record/policy/counting.h"

#include "record/clock.h"
#include "support/containers/array.h"

/* Rates are for each second of running time. Timing distorts the shortest functions, so they get
 * the lower limit. The other keeps the trace under 25 MB a second. */
static const struct {
  double longest_mean_seconds;
  double calls_a_second, least_calls_a_second, burst;
  double aim;             /* a part of the rate, so that it need not act again at once */
  bool spares_long_calls; /* even those whose time a timed callee would show */
} limits[XG_RATE_LIMITS] = {{300e-9, 300e3, 300e3, 200e3, 0.5, true},
                            {5e-6, 900e3, 450e3, 300e3, 0.9, false}};

enum {
  CALLS_TO_SEE = 500,
  /* Where counting alone slows a program much, less is left for timing. */
  COUNTED_CALLS_FOR_A_TIMED = 150,
  REVIEWS_A_SECOND = 100,
  /* Timing may cost this many times the time of the slow calls that it shows. That doubles each
   * time that counting the function has hidden a wait. */
  WORTH_OF_SLOW_TIME = 10,
  MOST_DOUBLINGS = 3,
  NEGLIGIBLE_COSTS = 100,
};

/* What a counted function must be seen to take before it is timed again. */
static const double least_blocked_seconds = 200e-6, least_slow_seconds = 1e-3,
                    least_unexplained_seconds = 20e-3;
static const double longest_memory_seconds = 0.2, following_seconds = 0.2;
static const double counted_call_seconds = 10e-9; /* at most */

/* A wait in a library is charged to the caller anyway, so only one that costs next to nothing stays
 * timed. A function deep among counted ones puts them all in the log with each of its calls. */
static bool is_worth_timing(const xg_traced *function, xg_evidence evidence,
                            const xg_collector *collector) {
  const double frames = 1 + (double)function->counted_frames / (double)MAX(function->entries, 1);
  const double cost = (double)(evidence.calls * collector->calibration.call_cost) * frames;
  if (function->library)
    return (double)evidence.slow_time > MAX(NEGLIGIBLE_COSTS * cost, (double)evidence.time / 2);
  const double worth =
      frames > 2 ? WORTH_OF_SLOW_TIME / frames : WORTH_OF_SLOW_TIME << function->times_hidden;
  return (double)evidence.slow_time * worth > (double)evidence.time + cost;
}

bool xg_is_always_short(const xg_traced *function, const xg_collector *collector) {
  return function->timed.calls >= CALLS_TO_SEE && !function->watched && !function->probed &&
         !is_worth_timing(function, function->timed, collector);
}

bool xg_may_count(const xg_traced *function) {
  return xg_is_traced(function) && function->mode == XG_TIMED && !function->must_be_timed &&
         !function->probed && !function->switches && !function->part && !function->calls_back;
}

/* Following costs every call a look at its exit, so it ends when timed calls no longer jump there.
 */
static xg_function_mode counting_mode(const xg_traced *function, const xg_collector *collector) {
  const bool recent =
      (double)function->timed_jump_at + following_seconds * collector->ticks_per_second >
      (double)collector->now;
  return function->timed_jump_at && recent ? XG_FOLLOWED : XG_COUNTED;
}

void xg_count_function(xg_traced *function, const xg_collector *collector) {
  function->mode = counting_mode(function, collector);
  function->was_counted = true;
  function->counted_at = XG_NOT_YET;
  function->seen = (xg_evidence){0};
}

/* It is judged afresh, but for the slow calls that were seen. */
static void time_again(xg_traced *function, const xg_collector *collector) {
  xg_evidence seen = function->seen;
  seen.slow_time = xg_weigh_slow_call(function, seen.slow_time, xg_first_slow_ticks(collector));
  function->mode = XG_TIMED;
  function->timed_again_at = xg_ticks();
  function->timed = (xg_evidence){
      .time = seen.slow_time, .slow_time = seen.slow_time, .long_time = seen.slow_time};
  function->sampled_mean = (float)seen.time / (float)MAX(seen.calls, 1);
}

/* Without the long calls. */
static double mean_of(const xg_traced *function) {
  return (double)(function->timed.time - MIN(function->timed.time, function->timed.long_time)) /
         (double)MAX(function->timed.calls, 1);
}

typedef struct {
  xg_traced *function;
  double calls, merit;
} candidate;

static int compare_merits(const void *a, const void *b) {
  return XG_COMPARE(((const candidate *)b)->merit, ((const candidate *)a)->merit);
}

static uint64_t frames_of(const xg_traced *function) {
  return function->entries + function->counted_frames;
}

static xg_work work_of(const xg_collector *collector) {
  return (xg_work){collector->running, collector->calls + collector->counted_frames,
                   collector->counted_calls};
}

static double allowed_since(xg_work before, const xg_collector *collector, size_t limit) {
  const double seconds =
      (double)(collector->running - before.running) / collector->ticks_per_second;
  const double taken =
      (double)(collector->counted_calls - before.counted_calls) / COUNTED_CALLS_FOR_A_TIMED;
  return MAX(seconds * limits[limit].calls_a_second - taken,
             seconds * limits[limit].least_calls_a_second);
}

void xg_begin_counting(xg_counting_policy *policy, const xg_collector *collector) {
  *policy = (xg_counting_policy){.at_last_look = work_of(collector)};
  for (size_t limit = 0; limit < XG_RATE_LIMITS; limit++)
    policy->limits[limit].at_window = policy->at_last_look;
}

static void begin_window(xg_counting_policy *policy, const xg_collector *collector, size_t limit) {
  policy->limits[limit].at_window = work_of(collector);
  XG_EACH_TRACED(id, collector->functions) {
    xg_traced *function = xg_traced_of(collector->functions, id);
    function->frames_judged[limit] = frames_of(function);
  }
}

static bool enforce(const xg_counting_policy *policy, const xg_collector *collector, size_t limit) {
  const double rate = collector->ticks_per_second;
  const double longest = limits[limit].longest_mean_seconds * rate;
  const double allowed = allowed_since(policy->limits[limit].at_window, collector, limit);
  double calls = 0;
  GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate));
  XG_EACH_TRACED(id, collector->functions) {
    xg_traced *function = xg_traced_of(collector->functions, id);
    const double recent = (double)(frames_of(function) - function->frames_judged[limit]);
    if (!recent || !xg_may_count(function) || mean_of(function) > longest)
      continue;
    xg_evidence with_long_calls = function->timed;
    with_long_calls.slow_time = limits[limit].spares_long_calls ? function->timed.long_time : 0;
    const bool is_short = xg_is_always_short(function, collector) &&
                          !is_worth_timing(function, with_long_calls, collector);
    const candidate next = {function, recent, recent / (mean_of(function) + longest / 4)};
    g_array_append_vals(candidates, &next, is_short);
    calls += is_short ? recent : 0;
  }
  g_array_sort(candidates, compare_merits);
  const bool over = calls > allowed;
  for (guint i = 0; over && i < candidates->len && calls > allowed * limits[limit].aim; i++) {
    xg_count_function(g_array_index(candidates, candidate, i).function, collector);
    calls -= g_array_index(candidates, candidate, i).calls;
  }
  g_array_unref(candidates);
  return over;
}

/* Samples show that its calls have grown longer, but not whether all of them have. If it has had
 * long calls, one of them may simply be going on. */
static bool has_unexplained_time(const xg_traced *function, double rate) {
  if (function->long_callees && xg_has_busy_calls(function, rate))
    return false;
  const double expected =
      3 * MAX(mean_of(function), function->sampled_mean) + counted_call_seconds * rate;
  return (double)function->seen.time >
         (double)function->seen.calls * expected + least_unexplained_seconds * rate;
}

static bool review(const xg_collector *collector) {
  const double rate = collector->ticks_per_second;
  bool changed = false;
  XG_EACH_TRACED(id, collector->functions) {
    xg_traced *function = xg_traced_of(collector->functions, id);
    const xg_function_mode before = function->mode;
    if (before == XG_TIMED || !xg_is_traced(function))
      continue;
    const xg_evidence seen = function->seen;
    const bool blocked = (double)seen.blocked_time >= least_blocked_seconds * rate &&
                         !function->library && function->times_hidden < MOST_DOUBLINGS;
    const bool slow = (double)seen.slow_time >= least_slow_seconds * rate &&
                      is_worth_timing(function, seen, collector);
    function->times_hidden += blocked;
    if (blocked || slow || function->watched || function->calls_back || function->switches ||
        has_unexplained_time(function, rate))
      time_again(function, collector);
    else
      function->mode = counting_mode(function, collector);
    if (before == XG_FOLLOWED && function->mode == XG_COUNTED)
      function->counted_at = XG_NOT_YET;
    /* Old evidence would drown a change. */
    if ((double)(seen.time + seen.calls * collector->calibration.call_cost) >
        longest_memory_seconds * rate)
      function->seen = (xg_evidence){seen.calls / 2, seen.time / 2, seen.slow_time / 2,
                                     seen.blocked_time, seen.long_time / 2};
    changed |= function->mode != before;
  }
  return changed;
}

bool xg_adjust_counting(xg_counting_policy *policy, xg_collector *collector) {
  const uint64_t now = xg_ticks();
  if (now < policy->next_look)
    return false;
  const xg_work before = policy->at_last_look;
  policy->at_last_look = work_of(collector);
  const double calls = (double)(policy->at_last_look.frames - before.frames);
  bool changed = false, looked = false;
  for (size_t limit = 0; limit < XG_RATE_LIMITS; limit++) {
    double *debt = &policy->limits[limit].debt;
    const bool was_in_debt = *debt > 0;
    *debt = MAX(*debt + calls - allowed_since(before, collector, limit), 0);
    const bool over = *debt > limits[limit].burst;
    if (over) {
      changed |= enforce(policy, collector, limit);
      *debt = 0.9 * limits[limit].burst;
    }
    if (over || (*debt == 0 && (was_in_debt || now >= policy->next_review))) {
      begin_window(policy, collector, limit);
      looked = true;
    }
  }
  if (collector->policy_is_due || now >= policy->next_review) {
    changed |= review(collector);
    collector->policy_is_due = false;
    policy->next_review = now + MAX((uint64_t)collector->ticks_per_second / REVIEWS_A_SECOND,
                                    50 * (xg_ticks() - now));
    looked = true;
  }
  if (looked)
    policy->next_look = xg_ticks() + 4 * (xg_ticks() - now);
  return changed;
}

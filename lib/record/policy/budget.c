#include "record/policy/budget.h"

#include "record/clock.h"
#include "record/policy/counting.h"
#include "support/containers/array.h"

/* A function is left out only after enough calls to judge it by. */
enum { CALLS_TO_SEE = 10000, TICKS_FOR_EACH_FUNCTION = 200 };

/* Draining, samples and colder caches cost something too, so the hooks get only a part of the
 * budget. */
static const double hooks_part = 0.6;
static const double shortest_window_seconds = 0.002, longest_window_seconds = 2;
/* A window that began with timed calls says little of what counting costs. */
static const double window_for_counted_seconds = 0.02;

static double mean_of(const xg_traced *function) {
  return (double)function->timed.time / (double)function->timed.calls;
}

static int compare_means(const void *left, const void *right) {
  return XG_COMPARE(mean_of(*(xg_traced *const *)left), mean_of(*(xg_traced *const *)right));
}

static double cost_of_a_call(const xg_traced *function, const xg_collector *collector) {
  return function->left_out           ? 0
         : function->mode == XG_TIMED ? (double)collector->calibration.call_cost
                                      : xg_counted_call_cost(collector);
}

static double recent_cost(const xg_traced *function, const xg_collector *collector) {
  return (double)(function->calls - function->calls_judged) * cost_of_a_call(function, collector);
}

/* Returns what is left of the excess. */
static double cheapen(const GPtrArray *candidates, const xg_collector *collector, double excess,
                      bool by_counting) {
  for (guint i = 0; i < candidates->len && excess > 0; i++) {
    xg_traced *function = candidates->pdata[i];
    const double before = recent_cost(function, collector);
    if (!by_counting)
      function->left_out = true;
    else if (xg_may_count(function))
      xg_count_function(function, collector);
    excess -= before - recent_cost(function, collector);
  }
  return excess;
}

static void begin_window(xg_budget *budget, const xg_collector *collector) {
  *budget = (xg_budget){collector->running, xg_tracing_cost(collector), budget->next_look};
  XG_EACH_TRACED(id, collector->functions) {
    xg_traced *function = xg_traced_of(collector->functions, id);
    function->calls_judged = function->calls;
  }
}

bool xg_budget_enforce(xg_budget *budget, const xg_collector *collector, double overhead,
                       bool may_count) {
  const double window = (double)(collector->running - budget->running_before);
  const double seconds = window / collector->ticks_per_second;
  if (xg_ticks() < budget->next_look || !collector->calibration.call_cost ||
      seconds < shortest_window_seconds)
    return false;
  double cost = 0;
  uint64_t looked_at = 0;
  GPtrArray *candidates = g_ptr_array_new();
  XG_EACH_TRACED(id, collector->functions) {
    xg_traced *function = xg_traced_of(collector->functions, id);
    looked_at++;
    cost += recent_cost(function, collector);
    /* One that runs for long enough costs little, however often it is called. */
    if (recent_cost(function, collector) > 0 && function->calls >= CALLS_TO_SEE &&
        xg_is_always_short(function, collector) &&
        mean_of(function) * overhead * hooks_part < 8 * cost_of_a_call(function, collector))
      g_ptr_array_add(candidates, function);
  }
  g_ptr_array_sort(candidates, compare_means);
  const double own_time = MAX(window - (xg_tracing_cost(collector) - budget->cost_before), 0);
  const double excess = cost - hooks_part * overhead * own_time;
  double left = may_count ? cheapen(candidates, collector, excess, true) : excess;
  if (left == excess && (!may_count || seconds > window_for_counted_seconds))
    left = cheapen(candidates, collector, excess, false);
  g_ptr_array_unref(candidates);
  budget->next_look = xg_ticks() + looked_at * TICKS_FOR_EACH_FUNCTION;
  if (left != excess || seconds > longest_window_seconds)
    begin_window(budget, collector);
  return left != excess;
}

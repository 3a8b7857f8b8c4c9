#include "record/policy/budget.h"

#include "record/clock.h"
#include "support/containers/array.h"

/* A function is left out only after enough calls to judge it by. */
enum { CALLS_TO_SEE = 10000, TICKS_FOR_EACH_FUNCTION = 200 };

/* Draining and colder caches cost something too, so the hooks get only a part of the budget. */
static const double hooks_part = 0.6;
static const double shortest_window_seconds = 0.002, longest_window_seconds = 2;

static bool is_sometimes_slow(const xg_traced *function) {
  return 5 * function->slow_time > function->time;
}

static int compare_means(const void *left, const void *right) {
  const xg_traced *a = *(xg_traced *const *)left, *b = *(xg_traced *const *)right;
  return XG_COMPARE((double)a->time / (double)a->calls, (double)b->time / (double)b->calls);
}

static uint64_t recent_calls(const xg_traced *function) {
  return function->calls - function->calls_judged;
}

static bool leave_out(GPtrArray *candidates, double excess_calls) {
  g_ptr_array_sort(candidates, compare_means);
  guint gone = 0;
  for (; gone < candidates->len && excess_calls > 0; gone++) {
    xg_traced *function = candidates->pdata[gone];
    function->left_out = true;
    excess_calls -= (double)recent_calls(function);
  }
  return gone > 0;
}

bool xg_budget_enforce(xg_budget *budget, xg_functions *functions, double overhead,
                       uint64_t running, uint64_t call_cost) {
  if (xg_ticks() < budget->next_look || !call_cost)
    return false;
  const double rate = xg_ticks_per_second(), window = (double)(running - budget->running_before);
  if (window < shortest_window_seconds * rate)
    return false;
  double all_calls = 0, traced_calls = 0;
  uint64_t looked_at = 0;
  GPtrArray *candidates = g_ptr_array_new();
  XG_EACH_TRACED(id, functions) {
    xg_traced *function = xg_traced_of(functions, id);
    const double calls = (double)recent_calls(function);
    looked_at++;
    all_calls += calls;
    traced_calls += function->left_out ? 0 : calls;
    /* One that runs for long enough costs little, however often it is called. */
    if (!function->left_out && calls && function->calls >= CALLS_TO_SEE && !function->watched &&
        !is_sometimes_slow(function) &&
        (double)function->time * overhead * hooks_part <
            8.0 * (double)(function->calls * call_cost))
      g_ptr_array_add(candidates, function);
  }
  const double own_time = MAX(window - all_calls * (double)call_cost, 0);
  const bool any =
      leave_out(candidates, traced_calls - hooks_part * overhead * own_time / (double)call_cost);
  g_ptr_array_unref(candidates);
  budget->next_look = xg_ticks() + looked_at * TICKS_FOR_EACH_FUNCTION;
  if (any || window > longest_window_seconds * rate) {
    budget->running_before = running;
    XG_EACH_TRACED(id, functions) {
      xg_traced_of(functions, id)->calls_judged = xg_traced_of(functions, id)->calls;
    }
  }
  return any;
}

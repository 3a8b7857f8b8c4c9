#include "analyze/account.h"

#include "support/containers/array.h"

#include <string.h>

typedef struct {
  const xg_profile *profile;
  const xg_account_order *order;
} sorting;

bool xg_function_is_measured(const xg_profile *profile, const xg_function *function) {
  return function->calls.count || function->calls.uncounted ||
         !(profile->stats & XG_HAS(XG_STAT_COUNT));
}

/* A function whose calls are all open can still be sorted by self time or total. */
static bool has_key(const sorting *by, const xg_function *function) {
  const xg_stat_kind kind = by->order->stat.kind;
  return xg_function_is_measured(by->profile, function) ||
         ((kind == XG_STAT_SELF || kind == XG_STAT_TOTAL) &&
          (xg_calls_time(by->profile, &function->calls) || function->calls.idle_total));
}

static int compare_keys(const sorting *by, const xg_function *a, const xg_function *b) {
  if (by->order->by_name)
    return strcmp(a->name, b->name);
  if (by->order->stat.kind == XG_STAT_NONE)
    return XG_COMPARE(a->id, b->id);
  double a_value = 0, b_value = 0;
  const xg_calls a_calls = xg_with_idle_time(a->calls), b_calls = xg_with_idle_time(b->calls);
  xg_calls_value(by->profile, &a_calls, by->order->stat, &a_value);
  xg_calls_value(by->profile, &b_calls, by->order->stat, &b_value);
  return XG_COMPARE(a_value, b_value);
}

static int compare_rows(const void *left, const void *right, void *context) {
  const sorting *by = context;
  const xg_function *a = *(const xg_function *const *)left, *b = *(const xg_function *const *)right;
  int order = has_key(by, b) - has_key(by, a);
  if (!order)
    order = by->order->descending ? compare_keys(by, b, a) : compare_keys(by, a, b);
  return order ? order : XG_COMPARE(a->id, b->id);
}

void xg_account_create(const xg_profile *profile, const xg_account_order *order,
                       xg_account *account) {
  *account = (xg_account){.stat = order->stat,
                          .rows = g_new(const xg_function *, profile->function_count)};
  for (size_t i = 1; i < profile->function_count; i++) {
    const xg_function *function = &profile->functions[i];
    bool measured = xg_function_is_measured(profile, function);
    account->measured += measured;
    if (measured || (function->calls.open && !order->ended_only))
      account->rows[account->count++] = function;
  }
  g_qsort_with_data(account->rows, (gint)account->count, sizeof *account->rows, compare_rows,
                    &(sorting){profile, order});
  if (order->top)
    account->count = MIN(account->count, order->top);
}

void xg_account_clear(xg_account *account) {
  g_free(account->rows);
  *account = (xg_account){0};
}

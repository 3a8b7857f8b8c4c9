#include "analyze/diff/attribute/lists.h"

#include "analyze/diff/attribute/gains.h"
#include "profile/hide.h"
#include "support/containers/array.h"

#include <math.h>

/* Of its row's effect. */
static const double notable_part = 0.1;

static void keep_if_notable(xg_diff_row *row, xg_diff_part part) {
  if (part.effect / xg_diff_cause(row)->effect >= notable_part)
    xg_list_beneath(row, part);
}

static void list_beneath(const xg_normalised *normalised, xg_diff *diff) {
  const xg_matched *matched = &normalised->matched;
  typedef struct {
    uint32_t row;
    xg_diff_part part;
  } growth;
  xg_keyed sums = {0};
  GHashTable *numbers = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < matched->count; i++) {
    const xg_profile *run = matched->runs[i];
    const xg_side side = xg_side_of_run(matched, i);
    const double rate = run->ticks_per_second
                            ? (double)diff->both->ticks_per_second / (double)run->ticks_per_second
                            : 1;
    for (guint j = 0; j < normalised->charges[i]->len; j++) {
      const xg_charge *charge = &g_array_index(normalised->charges[i], xg_charge, j);
      const uint32_t row = run->functions[charge->function].id;
      if (!diff->rows[row].direction)
        continue;
      if (!g_hash_table_contains(numbers, charge->from))
        g_hash_table_insert(numbers, (void *)charge->from,
                            GUINT_TO_POINTER(g_hash_table_size(numbers)));
      growth *sum = xg_keyed_row(
          &sums, xg_pair(row, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, charge->from))),
          sizeof *sum);
      if (sum)
        *sum = (growth){row,
                        {charge->from,
                         sum->part.effect + (side == XG_HEAD ? 1 : -1) * charge->ticks * rate /
                                                (double)diff->sides[side]->runs,
                         false}};
    }
  }
  for (growth *sum = sums.rows; sum && sum < (growth *)sums.rows + sums.count; sum++)
    keep_if_notable(
        &diff->rows[sum->row],
        (xg_diff_part){xg_profile_text(diff->both, sum->part.name), sum->part.effect, false});
  g_hash_table_unref(numbers);
  xg_keyed_clear(&sums);
}

/* Each thread that waits for a slow one counts the delay again, and must not outrank its cause. */
static double weight_of(const xg_diff *diff, uint32_t row) {
  const xg_function *function = &diff->both->functions[row];
  const bool waits = xg_blocked_self(diff->both, function) > function->calls.self / 2;
  const double threads = (double)diff->both->threads / (double)diff->both->runs;
  return fabs(xg_diff_cause(&diff->rows[row])->effect) / (waits ? MAX(threads, 1) : 1);
}

static int compare_effects(const void *left, const void *right, void *context) {
  const xg_diff *diff = context;
  const xg_diff_row *rows = diff->rows;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  const xg_change *first = xg_diff_cause(&rows[a]), *second = xg_diff_cause(&rows[b]);
  int order = XG_COMPARE(weight_of(diff, b), weight_of(diff, a));
  if (!order) /* as where calls are all that was measured */
    order = XG_COMPARE(fabs(second->values[XG_HEAD] - second->values[XG_BASE]),
                       fabs(first->values[XG_HEAD] - first->values[XG_BASE]));
  return order ? order : XG_COMPARE(a, b);
}

static void append(xg_diff_list *list, uint32_t row) {
  list->rows[list->count++] = row;
}

void xg_fill_lists(const xg_normalised *normalised, xg_diff *diff) {
  list_beneath(normalised, diff);
  xg_diff_list *lists[] = {&diff->regressions, &diff->improvements, &diff->added, &diff->removed,
                           &diff->others};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    lists[i]->rows = g_new(uint32_t, diff->both->function_count);
  for (uint32_t index = 0; index < diff->both->function_count; index++) {
    const xg_diff_row *row = &diff->rows[index];
    if (row->direction)
      append(row->direction == XG_SLOWER ? &diff->regressions : &diff->improvements, index);
    /* A harness's own work differs from run to run. */
    if (!xg_row_is_shared(row) && !(normalised->marks[index] & XG_ROW_COUNTS))
      continue;
    if (index != XG_ROOT && !xg_row_is_shared(row))
      append(row->sides[XG_HEAD] ? &diff->added : &diff->removed, index);
    else if (index != XG_ROOT && !row->direction)
      append(&diff->others, index);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    g_qsort_with_data(lists[i]->rows, (gint)lists[i]->count, sizeof(uint32_t), compare_effects,
                      diff);
}

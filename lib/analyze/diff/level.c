#include "analyze/diff/level.h"

#include "profile/hide.h"
#include "profile/merge.h"
#include "support/containers/array.h"

#include <math.h>

/* Of its row's effect. */
static const double notable_part = 0.1;

static bool is_library(const xg_profile *profile, const xg_function *function) {
  const char *file = xg_function_location(profile, function).file, *symbol = function->symbol;
  if (file || !symbol)
    return file && xg_is_library_file(file);
  return g_str_has_prefix(symbol, "_ZSt") || g_str_has_prefix(symbol, "_ZNSt") ||
         g_str_has_prefix(symbol, "_ZNKSt") || g_str_has_prefix(symbol, "_ZN9__gnu_cxx");
}

static bool is_folded(const xg_profile *run, size_t index, GHashTable *left_out,
                      bool folds_libraries) {
  return g_hash_table_contains(left_out, run->functions[index].name) ||
         (folds_libraries && is_library(run, &run->functions[index]));
}

static xg_error *level_run(xg_levelled *levelled, size_t index, GHashTable *left_out,
                           bool folds_libraries) {
  const xg_profile *run = levelled->runs[index];
  bool *hidden = g_new0(bool, run->function_count), any = false;
  for (size_t i = 1;
       i < run->function_count && run->edge_count && (run->stats & XG_HAS(XG_STAT_MAX)); i++)
    any |= is_folded(run, i, left_out, folds_libraries);
  xg_profile *copy = NULL;
  xg_error *error = any ? xg_profile_merge(&run, 1, &copy) : NULL;
  if (copy) {
    for (size_t i = 1; i < copy->function_count; i++)
      hidden[i] = is_folded(copy, i, left_out, folds_libraries);
    copy->title = xg_profile_text(copy, run->title);
    g_clear_pointer(&copy->stacks, g_free);
    copy->stack_count = 0;
    g_ptr_array_add(levelled->copies, copy);
    levelled->runs[index] = copy;
    error = xg_profile_hide(copy, hidden, levelled->charges[index]);
  }
  g_free(hidden);
  return error;
}

xg_error *xg_level_runs(const xg_profile *const *runs, size_t count, bool folds_libraries,
                        xg_levelled *levelled) {
  *levelled = (xg_levelled){g_memdup2(runs, count * sizeof *runs),
                            g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free),
                            g_new(GArray *, count), count};
  GHashTable *left_out = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < count; i++) {
    const GPtrArray *names = runs[i]->recording.left_out;
    levelled->charges[i] = g_array_new(FALSE, FALSE, sizeof(xg_charge));
    for (guint j = 0; names && j < names->len; j++)
      g_hash_table_add(left_out, names->pdata[j]);
  }
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++)
    error = level_run(levelled, i, left_out, folds_libraries);
  g_hash_table_unref(left_out);
  return error;
}

static void keep_if_notable(xg_diff_row *row, xg_diff_part part) {
  const double effect = xg_diff_cause(row)->effect;
  if (part.effect / effect < notable_part)
    return;
  for (size_t i = 0; i < XG_DIFF_PARTS; i++) {
    const xg_diff_part kept = row->beneath[i];
    if (!kept.name || fabs(part.effect) > fabs(kept.effect)) {
      row->beneath[i] = part;
      part = kept;
    }
  }
}

/* What --overhead left out of one side is missing there, and would seem to have come or gone. */
void xg_list_beneath(const xg_levelled *levelled, const xg_matching *matching, xg_diff *diff) {
  typedef struct {
    uint32_t row;
    xg_diff_part part;
  } growth;
  xg_keyed sums = {0};
  GHashTable *numbers = g_hash_table_new(g_str_hash, g_str_equal);
  GPtrArray *left_out = diff->both->recording.left_out;
  for (size_t i = 0; i < levelled->count; i++) {
    const xg_profile *run = levelled->runs[i];
    const xg_side side = i < diff->run_counts[XG_BASE] ? XG_BASE : XG_HEAD;
    const double rate = run->ticks_per_second
                            ? (double)diff->both->ticks_per_second / (double)run->ticks_per_second
                            : 1;
    for (guint j = 0; j < levelled->charges[i]->len; j++) {
      const xg_charge *charge = &g_array_index(levelled->charges[i], xg_charge, j);
      const uint32_t row = matching->numbers[i][charge->function];
      if (!diff->rows[row].direction ||
          (left_out && g_ptr_array_find_with_equal_func(left_out, charge->from, g_str_equal, NULL)))
        continue;
      if (!g_hash_table_contains(numbers, charge->from))
        g_hash_table_insert(numbers, (void *)charge->from,
                            GUINT_TO_POINTER(g_hash_table_size(numbers)));
      growth *sum = xg_keyed_row(
          &sums, xg_pair(row, GPOINTER_TO_UINT(g_hash_table_lookup(numbers, charge->from))),
          sizeof *sum);
      if (sum)
        *sum =
            (growth){row,
                     {charge->from, sum->part.effect + (side == XG_HEAD ? 1 : -1) * charge->ticks *
                                                           rate / (double)diff->sides[side]->runs}};
    }
  }
  for (growth *sum = sums.rows; sum && sum < (growth *)sums.rows + sums.count; sum++)
    keep_if_notable(&diff->rows[sum->row],
                    (xg_diff_part){xg_profile_text(diff->both, sum->part.name), sum->part.effect});
  g_hash_table_unref(numbers);
  xg_keyed_clear(&sums);
}

void xg_levelled_clear(xg_levelled *levelled) {
  for (size_t i = 0; i < levelled->count; i++)
    g_array_unref(levelled->charges[i]);
  g_free(levelled->charges);
  g_clear_pointer(&levelled->copies, g_ptr_array_unref);
  g_free(levelled->runs);
}

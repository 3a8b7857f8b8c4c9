#include "analyze/diff/normalise/fold.h"

#include "analyze/diff/normalise/harness.h"

static bool is_library(const xg_profile *profile, const xg_function *function) {
  const char *file = xg_function_location(profile, function).file, *symbol = function->symbol;
  if (function->library || xg_is_harness_code(function->name))
    return true;
  if (file || !symbol)
    return file && xg_is_library_file(file);
  return g_str_has_prefix(symbol, "_ZSt") || g_str_has_prefix(symbol, "_ZNSt") ||
         g_str_has_prefix(symbol, "_ZNKSt") || g_str_has_prefix(symbol, "_ZN9__gnu_cxx");
}

/* Without `names`, it folds library code. */
static xg_error *fold_run(xg_profile *run, GHashTable *names, GArray *charges) {
  if (!run->edge_count || !(run->stats & XG_HAS(XG_STAT_MAX)))
    return NULL;
  bool *hidden = g_new0(bool, run->function_count), any = false;
  for (size_t i = 1; i < run->function_count; i++)
    any |= hidden[i] = names ? g_hash_table_contains(names, run->functions[i].name)
                             : is_library(run, &run->functions[i]);
  xg_error *error = any ? xg_profile_hide(run, hidden, charges) : NULL;
  g_free(hidden);
  return error;
}

/* Drops the rows that no run has any more. `marks` may be NULL. */
static void close_gaps(xg_matched *matched, uint8_t *marks) {
  uint32_t *moved = g_new0(uint32_t, matched->row_count), count = 1;
  for (xg_profile **run = matched->runs; run < matched->runs + matched->count; run++)
    for (size_t i = 1; i < (*run)->function_count; i++)
      moved[(*run)->functions[i].id] = true;
  for (uint32_t row = 1; row < matched->row_count; row++) {
    if (moved[row] && marks)
      marks[count] = marks[row];
    moved[row] = moved[row] ? count++ : 0;
  }
  for (xg_profile **run = matched->runs; run < matched->runs + matched->count; run++)
    for (size_t i = 1; i < (*run)->function_count; i++)
      (*run)->functions[i].id = moved[(*run)->functions[i].id];
  matched->row_count = count;
  g_free(moved);
}

/* Without samples, a counted function's time is its callers'. If another run timed it, it must be
 * theirs there too. */
static void add_unevenly_timed(const xg_matched *matched, GHashTable *names) {
  enum { TIMED = 1, UNSAMPLED = 2 };
  uint8_t *ways = g_new0(uint8_t, matched->row_count);
  for (xg_profile **run = matched->runs; run < matched->runs + matched->count; run++) {
    for (size_t i = 1; i < (*run)->function_count; i++) {
      const xg_function *function = &(*run)->functions[i];
      const bool unsampled =
          2 * function->calls.counted > function->calls.count && !(*run)->recording.sample_period;
      if ((ways[function->id] |= unsampled ? UNSAMPLED : TIMED) == (TIMED | UNSAMPLED))
        g_hash_table_add(names, (char *)function->name);
    }
  }
  g_free(ways);
}

xg_error *xg_fold_left_out(xg_matched *matched) {
  GHashTable *left_out = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < matched->count; i++) {
    const GPtrArray *names = matched->runs[i]->recording.left_out;
    for (guint j = 0; names && j < names->len; j++)
      g_hash_table_add(left_out, names->pdata[j]);
  }
  add_unevenly_timed(matched, left_out);
  xg_error *error = NULL;
  for (size_t i = 0; i < matched->count && !error; i++)
    error = fold_run(matched->runs[i], left_out, NULL);
  g_hash_table_unref(left_out);
  close_gaps(matched, NULL);
  return error;
}

xg_error *xg_fold_libraries(xg_matched *matched, GArray **charges, uint8_t *marks) {
  xg_error *error = NULL;
  for (size_t i = 0; i < matched->count && !error; i++)
    error = fold_run(matched->runs[i], NULL, charges[i]);
  close_gaps(matched, marks);
  return error;
}

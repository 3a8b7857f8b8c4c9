/* Each function counts its values in a table of limited size. When that is full, every count falls
 * by the median, as in Misra and Gries's method. So a frequent value always stays, and the result
 * depends on the order of the calls, which is therefore the trace's. */
#include "analyze/requests/survey.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_COUNTED = 32 * XG_MOST_LABEL_ROWS };

typedef struct {
  uint64_t count;
  char label[];
} counted_value;

typedef struct {
  uint32_t function, id;
  GHashTable *values; /* by label */
  bool overflowed;
} function_values;

static int most_frequent_first(const void *left, const void *right) {
  const counted_value *a = *(void *const *)left, *b = *(void *const *)right;
  return a->count != b->count ? XG_COMPARE(b->count, a->count) : strcmp(a->label, b->label);
}

static int by_count(const void *left, const void *right) {
  return XG_COMPARE((*(counted_value *const *)left)->count,
                    (*(counted_value *const *)right)->count);
}

static int by_label(const void *left, const void *right) {
  return strcmp((*(counted_value *const *)left)->label, (*(counted_value *const *)right)->label);
}

static void list_value(void *label, void *value, void *list) {
  (void)label;
  g_ptr_array_add(list, value);
}

static GPtrArray *sort_values(GHashTable *values, GCompareFunc order) {
  GPtrArray *list = g_ptr_array_new();
  g_hash_table_foreach(values, list_value, list);
  g_ptr_array_sort(list, order);
  return list;
}

static uint64_t count_at(const GPtrArray *list, guint index) {
  return ((const counted_value *)list->pdata[index])->count;
}

static gboolean lower(void *label, void *item, void *amount) {
  (void)label;
  counted_value *value = item;
  value->count -= MIN(value->count, *(const uint64_t *)amount);
  return !value->count;
}

static void count_value(function_values *function, const char *label) {
  counted_value *value = g_hash_table_lookup(function->values, label);
  if (!value && g_hash_table_size(function->values) == MOST_COUNTED) {
    GPtrArray *list = sort_values(function->values, by_count);
    g_hash_table_foreach_remove(function->values, lower,
                                &(uint64_t){count_at(list, list->len / 2)});
    g_ptr_array_unref(list);
    function->overflowed = true;
  }
  if (!value) {
    value = g_malloc0(sizeof *value + strlen(label) + 1);
    g_hash_table_insert(function->values, memcpy(value->label, label, strlen(label) + 1), value);
  }
  value->count++;
}

static xg_error *take(void *functions, unsigned worker, xg_batch *batch) {
  (void)worker;
  XG_EACH_STRAND(strand, batch) {
    for (const xg_call *call = strand->calls + 1; call < strand->calls + strand->count; call++) {
      const xg_call_data *data = xg_data_of(batch, call);
      if (!data || data->source <= XG_LABEL_OF_KEY || (call->flags & XG_MUTED))
        continue;
      function_values *function = xg_keyed_row(functions, call->function, sizeof *function);
      if (!function)
        return xg_fail_memory();
      function->function = call->function;
      if (!function->values)
        function->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
      count_value(function, data->label);
    }
  }
  return NULL;
}

/* Where there are too many, a value that came once is no better than the rest. */
static void add_rows(const function_values *function, xg_label_rows *rows) {
  GPtrArray *list = sort_values(function->values, most_frequent_first);
  const bool gathers = function->overflowed || list->len > XG_MOST_LABEL_ROWS;
  guint kept = MIN(list->len, XG_MOST_LABEL_ROWS);
  while (gathers && kept && count_at(list, kept - 1) == 1)
    kept--;
  g_ptr_array_set_size(list, (gint)kept);
  g_ptr_array_sort(list, by_label);
  for (guint i = 0; i < kept; i++)
    xg_label_rows_add(rows, function->id, ((const counted_value *)list->pdata[i])->label);
  if (gathers)
    xg_label_rows_add(rows, function->id, XG_OTHER_LABELS);
  g_ptr_array_unref(list);
}

static int by_id(const void *left, const void *right) {
  return XG_COMPARE(((const function_values *)left)->id, ((const function_values *)right)->id);
}

xg_error *xg_survey_labels(const xg_replay *replay, xg_label_rows *rows) {
  xg_replay whole = *replay;
  whole.filter = &(xg_filter){0};
  whole.rows = NULL;
  whole.surveyed_rows = rows;
  xg_keyed functions = {0};
  xg_pass *pass;
  xg_error *error = xg_pass_create(&whole, NULL, &pass);
  if (!error)
    error = xg_pass_run(pass, &(xg_reducer){.ordered_after = take, .state = &functions}, 1);
  function_values *all = functions.rows;
  for (size_t i = 0; i < functions.count; i++)
    all[i].id = xg_registry_id(xg_pass_registry(pass), all[i].function);
  if (functions.count)
    qsort(all, functions.count, sizeof *all, by_id);
  for (size_t i = 0; i < functions.count; i++) {
    add_rows(&all[i], rows);
    g_hash_table_unref(all[i].values);
  }
  xg_keyed_clear(&functions);
  xg_pass_free(pass);
  return error;
}

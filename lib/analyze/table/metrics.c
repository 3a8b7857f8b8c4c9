/* A table whose rows are the metrics of EMON summaries. */
#include "analyze/table/table.h"

#include <string.h>

typedef struct {
  xg_table *table;
  GPtrArray *runs;
  GPtrArray *names; /* every metric once, as the first input that has it spells it */
  GHashTable *keys; /* to the run that brought each */
} builder;

static char *label_run(const xg_table_input *input, const xg_metric_run *run, bool only_input) {
  if (!*run->title)
    return g_strdup(input->label);
  return only_input ? g_strdup(run->title) : g_strdup_printf("%s: %s", input->label, run->title);
}

/* Names of one run that share a key are still different metrics. */
static void collect_names(builder *build, const xg_metric_run *run) {
  for (guint i = 0; i < run->names->len; i++) {
    xg_metric_name *name = run->names->pdata[i];
    const xg_metric_run *owner = g_hash_table_lookup(build->keys, name->key);
    if (!owner)
      g_hash_table_insert(build->keys, name->key, (xg_metric_run *)run);
    if (!owner || owner == run)
      g_ptr_array_add(build->names, name);
  }
}

static const char *short_label(const char *name) {
  static const char *const prefixes[] = {"metric_", "TMAM_", "TMA_"};
  for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
    if (g_str_has_prefix(name, prefixes[i]) && name[strlen(prefixes[i])])
      name += strlen(prefixes[i]);
  return name;
}

/* A groups file may name a top-down node as we show it, without TMA_. */
static char *key_for(const builder *build, const char *name) {
  char *key = xg_metric_key(name);
  if (g_hash_table_contains(build->keys, key))
    return key;
  g_free(key);
  char *node = g_strconcat("TMA_", name, NULL);
  key = xg_metric_key(node);
  g_free(node);
  return key;
}

static xg_error *append_row(builder *build, const char *name, GPtrArray *rows) {
  xg_table_row *row = g_hash_table_lookup(build->table->rows, name);
  if (!row) {
    xg_error *error = xg_table_add_row(build->table, name, short_label(name), &row);
    if (error)
      return error;
    char *key = key_for(build, name);
    for (guint i = 0; i < build->runs->len; i++)
      row->values[i] = xg_metric_run_value(build->runs->pdata[i], name, key);
    g_free(key);
  }
  g_ptr_array_add(rows, row);
  return NULL;
}

/* NULL matches every metric. */
static xg_error *append_matches(builder *build, const xg_pattern *pattern, GPtrArray *rows) {
  xg_error *error = NULL;
  for (guint i = 0; !error && i < build->names->len; i++) {
    const xg_metric_name *name = build->names->pdata[i];
    if (!pattern || xg_pattern_matches(pattern, name->name))
      error = append_row(build, name->name, rows);
  }
  return error;
}

static xg_error *find_metrics(void *context, const xg_group_member *member, GPtrArray *rows) {
  return member->pattern ? append_matches(context, member->pattern, rows)
                         : append_row(context, member->name, rows);
}

static xg_error *add_everything(builder *build) {
  GPtrArray *rows = g_ptr_array_new();
  xg_error *error = append_matches(build, NULL, rows);
  if (!error)
    return xg_table_add_group(build->table, "all metrics", rows);
  g_ptr_array_unref(rows);
  return error;
}

xg_error *xg_table_of_metrics(const xg_table_input *inputs, size_t count,
                              const xg_group_plans *plans, bool all, xg_table **out) {
  builder build = {.runs = g_ptr_array_new(),
                   .names = g_ptr_array_new(),
                   .keys = g_hash_table_new(g_str_hash, g_str_equal)};
  GPtrArray *labels = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  for (size_t i = 0; i < count; i++) {
    for (guint j = 0; j < inputs[i].metrics->runs->len; j++) {
      xg_metric_run *run = inputs[i].metrics->runs->pdata[j];
      g_ptr_array_add(build.runs, run);
      g_ptr_array_add(labels, label_run(&inputs[i], run, count == 1));
      collect_names(&build, run);
    }
  }
  build.table = xg_table_create("metric", (char **)g_ptr_array_free(labels, FALSE));
  build.table->stat = inputs->metrics->stat;

  xg_group_plans *shipped = NULL;
  xg_error *error = plans ? NULL : xg_group_plans_shipped(&shipped);
  if (!error)
    error = xg_table_follow_plans(build.table, plans ? plans : shipped, find_metrics, &build);
  if (!error && all)
    error = add_everything(&build);
  g_clear_pointer(&shipped, g_ptr_array_unref);
  g_ptr_array_unref(build.runs);
  g_ptr_array_unref(build.names);
  g_hash_table_unref(build.keys);
  if (error)
    xg_table_free(build.table);
  else
    *out = build.table;
  return error;
}

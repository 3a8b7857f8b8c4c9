#include "command.h"

#include "analyze/table/run_labels.h"
#include "analyze/table/table.h"

typedef struct {
  const cli_args *args;
  xg_stat stat; /* none unless given */
  uint64_t top; /* 0 unless given */
  char **labels;
  GArray *inputs; /* of xg_table_input, whose contents it owns */
} job;

static void clear_input(void *data) {
  xg_table_input *input = data;
  xg_metrics_free((xg_metrics *)input->metrics);
  xg_profile_free((xg_profile *)input->profile);
}

static xg_stat function_stat(const job *work) {
  return work->stat.kind == XG_STAT_NONE ? XG_STAT(SELF) : work->stat;
}

/* Function ids change between builds, so as many -m as inputs are dealt out in order. */
static bool has_map_for_each(const cli_args *args) {
  const char *const *maps = cli_list(args, OPT_MAP);
  size_t count = 0;
  for (; maps && maps[count]; count++)
    if (g_regex_match_simple("^[0-9]+=", maps[count], G_REGEX_RAW, 0))
      return false;
  return count == args->input_count;
}

/* Takes over `input`, which is NULL for a folder. */
static xg_error *load_profile(const job *work, size_t index, xg_input *input, xg_table_input *out) {
  const cli_args *args = work->args;
  bool paired = has_map_for_each(args);
  const char *own_map[] = {paired ? cli_list(args, OPT_MAP)[index] : NULL, NULL};
  const char *const *maps = paired ? own_map : NULL;
  xg_request request = {.stats = {function_stat(work)}};
  cli_loaded loaded;
  xg_error *error = input ? cli_load_opened(args, input, maps, &request, &loaded)
                          : cli_load_paths(args, &args->inputs[index], 1, maps, &request, &loaded);
  out->profile = g_steal_pointer(&loaded.findings.profile);
  cli_unload(&loaded);
  return error;
}

static xg_error *refuse_filters(const cli_args *args) {
  for (cli_option_id option = 0; option < OPT_COUNT_; option++)
    if (cli_is_filter(option) && cli_given(args, option))
      return cli_blame(option, xg_fail_usage("metrics have no calls to filter; choose metrics "
                                             "with --groups"));
  return NULL;
}

static xg_error *load_metrics(const job *work, const xg_reader *reader, xg_input *input,
                              xg_table_input *out) {
  xg_metrics *metrics = xg_metrics_create(work->stat);
  out->metrics = metrics;
  xg_error *error = refuse_filters(work->args);
  if (!error)
    error = reader->read_metrics(input, metrics);
  xg_notes *notes = xg_notes_create();
  for (guint i = 0; !error && i < metrics->notes->len; i++)
    xg_note(notes, "%s: %s", input->name, (const char *)metrics->notes->pdata[i]);
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
  return error;
}

static xg_error *load(const job *work, size_t index, xg_table_input *out) {
  const char *path = work->args->inputs[index];
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    return load_profile(work, index, NULL, out);
  xg_input *input = NULL;
  const xg_reader *reader = NULL;
  xg_error *error = xg_input_open(path, &input);
  if (error)
    return error;
  error = xg_reader_find(input, &reader);
  if (!error && !reader->read_metrics)
    return load_profile(work, index, input, out);
  if (!error)
    error = load_metrics(work, reader, input, out);
  error = xg_error_wrap(error, "%s", input->name);
  xg_input_close(input);
  return error;
}

static int compare_labels(const void *a, const void *b) {
  return xg_compare_naturally(((const xg_table_input *)a)->label,
                              ((const xg_table_input *)b)->label);
}

static xg_error *load_all(job *work) {
  const cli_args *args = work->args;
  g_array_set_size(work->inputs, (guint)args->input_count);
  xg_table_input *inputs = (xg_table_input *)(void *)work->inputs->data;
  for (size_t i = 0; i < args->input_count; i++) {
    inputs[i].label = work->labels[i];
    xg_error *error = load(work, i, &inputs[i]);
    if (error)
      return error;
    if (!inputs[i].metrics != !inputs[0].metrics)
      return xg_fail("%s holds metrics and %s holds functions; make a table of each kind",
                     args->inputs[inputs[0].metrics ? 0 : i],
                     args->inputs[inputs[0].metrics ? i : 0]);
  }
  if (!cli_switch(args, OPT_KEEP_ORDER))
    g_array_sort(work->inputs, compare_labels);
  return NULL;
}

static xg_error *build_and_write(const job *work, const xg_group_plans *plans,
                                 const xg_writer *writer) {
  const xg_table_input *inputs = (const xg_table_input *)(void *)work->inputs->data;
  size_t count = work->inputs->len;
  bool all = cli_switch(work->args, OPT_ALL);
  xg_table *table = NULL;
  xg_error *error = inputs->metrics
                        ? xg_table_of_metrics(inputs, count, plans, all, &table)
                        : xg_table_of_functions(inputs, count, plans, function_stat(work), &table);
  if (error)
    return error;
  table->transposed = cli_switch(work->args, OPT_TRANSPOSE);
  table->unabridged = all || work->top;
  if (work->top)
    xg_table_keep_first(table, (guint)work->top);
  error = cli_write(work->args, writer, &(xg_document){.table = table});
  if (!error)
    cli_print_notes(table->notes);
  xg_table_free(table);
  return error;
}

static xg_error *run_table(const cli_args *args, int *status) {
  (void)status;
  job work = {.args = args,
              .labels = xg_run_labels(args->inputs, args->input_count),
              .inputs = g_array_new(FALSE, TRUE, sizeof(xg_table_input))};
  g_array_set_clear_func(work.inputs, clear_input);
  const xg_writer *writer = NULL;
  xg_group_plans *plans = NULL;
  xg_error *error = cli_writer(args, XG_WRITES_TABLE, &writer);
  if (!error)
    error = cli_stat(args, OPT_STAT, &work.stat);
  if (!error)
    error = cli_integer(args, OPT_ROW_LIMIT, 1, INT32_MAX, &work.top);
  if (!error && cli_given(args, OPT_GROUPS))
    error = xg_group_plans_read(cli_text(args, OPT_GROUPS), &plans);
  if (!error)
    error = load_all(&work);
  if (!error)
    error = build_and_write(&work, plans, writer);
  g_clear_pointer(&plans, g_ptr_array_unref);
  g_array_unref(work.inputs);
  g_strfreev(work.labels);
  return error;
}

const cli_command cli_table = {
    .names = "table",
    .usage = "[OPTIONS] INPUT...",
    .summary = "Put runs side by side: functions by builds, or EMON metrics by group",
    .examples = "xgraph table v1.xray v2.xray v3.xray --stat p99\n"
                "xgraph table summary_q*.xlsx -o analysis.xlsx\n"
                "xgraph table */__edp_system_view_summary.csv --groups mine.groups -f md\n",
    .details =
        "Runs are labelled by their files' names. One -m serves all inputs, or give one for each.\n"
        "Text and Markdown show the first 30 functions. For EMON, --all adds a group of every "
        "metric,\n"
        "and --stat mean, min, p95 or max takes that column.\n"
        "\n"
        "A groups file has these lines, and comments that start with #:\n"
        "  [TITLE]           starts a group\n"
        "  [TITLE] by-run    in a workbook, the group has a row for each run\n"
        "  [TITLE] chart     in a workbook, the group gets a chart of stacked bars\n"
        "  NAME              a function, or a metric in any letter case and punctuation\n"
        "  /REGEX/           every function or metric whose full name matches\n",
    .has_writers = true,
    .subject = XG_WRITES_TABLE,
    .run = run_table,
};

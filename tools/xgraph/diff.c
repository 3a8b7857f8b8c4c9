#include "command.h"
#include "look.h"

#include "analyze/diff/diff.h"
#include "support/limits.h"

#include <string.h>

static xg_error *count_runs(const cli_args *args, size_t counts[XG_SIDES]) {
  bool split = cli_given(args, OPT_VS);
  counts[XG_BASE] = split ? args->inputs_before[OPT_VS] : 1;
  counts[XG_HEAD] = args->input_count - counts[XG_BASE];
  if (split && args->values[OPT_VS]->len > 1)
    return xg_fail_usage("--vs may be given only once, between the base's runs and the head's");
  if (!counts[XG_BASE] || !counts[XG_HEAD])
    return xg_fail_usage("diff needs runs of both builds: BASE HEAD, or BASE... --vs HEAD...");
  if (!split && counts[XG_HEAD] > 1)
    return xg_fail_usage("with more than two inputs, put --vs between the base's and the head's");
  return NULL;
}

static xg_error *parse_options(const cli_args *args, xg_diff_options *options) {
  *options = (xg_diff_options){.threshold = XG_USUAL_THRESHOLD,
                               .threshold_given = cli_given(args, OPT_THRESHOLD)};
  xg_error *error = cli_percent(args, OPT_THRESHOLD, &options->threshold);
  return error ? error : cli_stat(args, OPT_STAT, &options->stat);
}

/* The statistic to go by takes the place of one that is only drawn. */
static xg_request request_for(const xg_look *look, const xg_diff_options *options) {
  xg_request request = cli_look_request(look, XG_NEEDS_HISTOGRAMS);
  if (options->stat.kind != XG_STAT_NONE)
    request.stats[G_N_ELEMENTS(request.stats) - 1] = options->stat;
  return request;
}

/* Each input is a run of its own, and only its profile is kept. */
static xg_error *load_runs(const cli_args *args, size_t base_count, const xg_request *request,
                           GPtrArray *runs) {
  xg_error *error = NULL;
  for (size_t i = 0; i < args->input_count && !error; i++) {
    cli_loaded loaded;
    error =
        cli_load_paths(args, &args->inputs[i], 1,
                       cli_list(args, i < base_count ? OPT_MAP_1 : OPT_MAP_2), request, &loaded);
    g_ptr_array_add(runs, g_steal_pointer(&loaded.findings.profile));
    cli_unload(&loaded);
  }
  return error;
}

static xg_error *compare(const cli_args *args, const xg_look *look, xg_diff **diff) {
  size_t counts[XG_SIDES];
  xg_diff_options options;
  xg_error *error = count_runs(args, counts);
  if (!error)
    error = parse_options(args, &options);
  if (error)
    return error;
  xg_request request = request_for(look, &options);
  GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free);
  error = load_runs(args, counts[XG_BASE], &request, runs);
  if (!error)
    error = xg_diff_create((const xg_profile *const *)runs->pdata, counts, &options, diff);
  g_ptr_array_unref(runs);
  if (!error && cli_switch(args, OPT_CHECK) &&
      (*diff)->added.count + (*diff)->removed.count == (*diff)->both->function_count - 1)
    error = xg_fail("no function is on both sides, so there is nothing to check; are the inputs, "
                    "--m1 and --m2 right?");
  return error;
}

static void warn_of_idle_check(void) {
  xg_notes *notes = xg_notes_create();
  xg_note(notes, "--check passes, since with one run a side noise cannot be told from change; "
                 "give several runs a side, or a --threshold");
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
}

/* Whoever asks for labels or colours wants a picture, unless -f or -o says otherwise. */
static xg_error *choose_writer(const cli_args *args, const xg_look *look, bool draws,
                               const xg_writer **writer) {
  xg_error *error = cli_writer(args, XG_WRITES_DIFF, writer);
  const char *path = cli_text(args, OPT_OUTPUT);
  draws |= look->edge_label.given || look->edge_colour.given || look->vertex_label.given ||
           look->vertex_colour.given;
  if (error || !draws || cli_given(args, OPT_FORMAT) || (*writer)->format != XG_AS_TEXT ||
      (path && g_str_has_suffix(path, ".txt")))
    return error;
  return xg_writer_find(XG_WRITES_DIFF, "dot", NULL, writer);
}

static xg_error *run(const cli_args *args, bool draws, int *status) {
  xg_look look;
  const xg_writer *writer = NULL;
  xg_diff *diff = NULL;
  uint64_t name_columns = 0;
  xg_error *error = cli_look(args, &look);
  if (!error)
    error = cli_integer(args, OPT_NAME_COLUMNS, 0, XG_MAX_NAME_BYTES, &name_columns);
  look.name_columns = (uint32_t)name_columns;
  if (!error)
    error = choose_writer(args, &look, draws, &writer);
  if (!error)
    error = compare(args, &look, &diff);
  if (!error)
    error = cli_write(args, writer, &(xg_document){.diff = diff, .look = &look});
  if (!error && cli_switch(args, OPT_CHECK)) {
    if (!diff->knows_noise && !diff->options.threshold_given)
      warn_of_idle_check();
    *status = xg_diff_regressed(diff) ? CLI_REGRESSED : CLI_DONE;
  }
  xg_diff_free(diff);
  cli_look_clear(&look);
  return error;
}

static xg_error *run_diff(const cli_args *args, int *status) {
  return run(args, false, status);
}

static xg_error *run_graph_diff(const cli_args *args, int *status) {
  return run(args, true, status);
}

const cli_command cli_diff = {
    .names = "diff",
    .usage = "[OPTIONS] BASE... --vs HEAD...",
    .summary = "Show what changed between two builds, and tell it from noise",
    .examples = "xgraph diff old.xray new.xray --m1 ./old --m2 ./new\n"
                "xgraph diff base.*.json --vs head.*.json --check\n"
                "xgraph diff base.*.json --vs head.*.json --check --stat p99 --threshold 25%\n"
                "xgraph diff base.*.json --vs head.*.json -o diff.svg\n",
    .has_writers = true,
    .subject = XG_WRITES_DIFF,
    .run = run_diff,
};

const cli_command cli_graph_diff = {
    .names = "graph-diff",
    .usage = "[OPTIONS] BASE HEAD",
    .summary = "The same as diff, but write DOT by default, as llvm-xray does",
    .examples =
        "xgraph graph-diff old.xray new.xray -m1 ./old -m2 ./new -e med -c med | dot -Tsvg\n",
    .has_writers = true,
    .subject = XG_WRITES_DIFF,
    .run = run_graph_diff,
};

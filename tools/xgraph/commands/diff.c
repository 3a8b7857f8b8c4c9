#include "verdict.h"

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

/* Each input is a run of its own, and only its profile is kept. */
static xg_error *load_runs(const cli_args *args, size_t base_count, const xg_request *request,
                           GPtrArray *runs) {
  xg_error *error = NULL;
  cli_hold_notes();
  for (size_t i = 0; i < args->input_count && !error; i++) {
    cli_loaded loaded;
    error =
        cli_load_paths(args, &args->inputs[i], 1,
                       cli_list(args, i < base_count ? OPT_MAP_1 : OPT_MAP_2), request, &loaded);
    g_ptr_array_add(runs, g_steal_pointer(&loaded.findings.profile));
    cli_unload(&loaded);
  }
  cli_release_notes();
  return error;
}

static xg_error *compare(const cli_args *args, const xg_request *request,
                         const xg_diff_options *options, xg_diff **diff) {
  xg_diff_input input = {0};
  GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free);
  xg_error *error = count_runs(args, input.counts);
  if (!error)
    error = load_runs(args, input.counts[XG_BASE], request, runs);
  input.runs = (const xg_profile *const *)runs->pdata;
  if (!error)
    error = xg_diff_create(&input, options, diff);
  g_ptr_array_unref(runs);
  return error;
}

static xg_error *run_diff(const cli_args *args, int *status) {
  return cli_judge(args, compare, false, status);
}

static xg_error *run_graph_diff(const cli_args *args, int *status) {
  return cli_judge(args, compare, true, status);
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

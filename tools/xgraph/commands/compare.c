#include "recording.h"
#include "verdict.h"

#include "compare/compare.h"

static void show_progress(void *notes, const char *status) {
  if (!status)
    cli_clear_status();
  cli_print_notes(notes);
  if (status)
    cli_status("%s", status);
}

static xg_error *choose_commands(const cli_args *args, xg_comparison *comparison) {
  const bool builds =
      cli_given(args, OPT_GIT) || cli_given(args, OPT_BUILD) || cli_given(args, OPT_RUN);
  comparison->revision = cli_text(args, OPT_GIT);
  comparison->build = cli_text(args, OPT_BUILD);
  comparison->commands[XG_BASE] = cli_text(args, builds ? OPT_RUN : OPT_BASE);
  comparison->commands[XG_HEAD] = cli_text(args, builds ? OPT_RUN : OPT_HEAD);
  if (builds && (cli_given(args, OPT_BASE) || cli_given(args, OPT_HEAD)))
    return xg_fail_usage("give either --base and --head, or --git, --build and --run");
  if (builds && (args->input_count || !comparison->revision || !comparison->build ||
                 !comparison->commands[XG_BASE]))
    return xg_fail_usage("compare needs all of --git REVISION, --build COMMAND and --run COMMAND, "
                         "each command in quotes");
  if (args->input_count || !comparison->commands[XG_BASE] || !comparison->commands[XG_HEAD])
    return xg_fail_usage("compare needs --base COMMAND and --head COMMAND, each in quotes, or "
                         "--git; for traces, use diff");
  return NULL;
}

static xg_error *compare(const cli_args *args, const xg_request *request,
                         const xg_diff_options *options, xg_diff **diff) {
  xg_load_options load;
  xg_comparison comparison = {.time_limit = XG_USUAL_TIME_LIMIT,
                              .keep = cli_text(args, OPT_KEEP),
                              .load = &load,
                              .request = request,
                              .strict = cli_switch(args, OPT_STRICT),
                              .options = *options,
                              .notes = xg_notes_create(),
                              .report = show_progress};
  comparison.context = comparison.notes;
  xg_error *error = cli_load_options(args, &load);
  load.progress = (xg_progress){0};
  if (!error)
    error = choose_commands(args, &comparison);
  if (!error)
    error = cli_function_choice(args, &comparison.choice);
  if (!error)
    error = cli_regex(args, OPT_LIBRARY, &comparison.library);
  if (!error && cli_given(args, OPT_TIME_LIMIT))
    error = cli_blame(OPT_TIME_LIMIT,
                      xg_parse_duration(cli_text(args, OPT_TIME_LIMIT), &comparison.time_limit));
  if (!error)
    error = xg_compare(&comparison, diff);
  xg_choice_clear(&comparison.choice);
  g_clear_pointer(&comparison.library, xg_pattern_unref);
  g_ptr_array_unref(comparison.notes);
  cli_load_options_clear(&load);
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  return cli_judge(args, compare, false, status);
}

const cli_command cli_compare = {
    .names = "compare",
    .usage = "[OPTIONS] --base COMMAND --head COMMAND",
    .summary = "Run two builds in turns, until it is clear whether one is slower and where",
    .examples = "xgraph compare --base old/benchmark --head new/benchmark\n"
                "xgraph compare --base 'old/app big.txt' --head 'new/app big.txt' --check -f md\n"
                "xgraph compare --git main --build 'make benchmark' --run ./benchmark --check\n",
    .has_writers = true,
    .subject = XG_WRITES_DIFF,
    .run = run,
};

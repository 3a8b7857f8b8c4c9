/* Untraced turns say whether the program changed, and then traced ones say where. */
#include "recording.h"
#include "verdict.h"

#include "analyze/diagnose.h"
#include "compare/runner.h"
#include "view/diff/words.h"

enum { USUAL_TRACED = 2, MOST_TRACED = 5, TRACED_FOR_A_STATISTIC = 8, FEWEST_UNTRACED = 3 };
/* A second of a program can be 300 million calls, whose trace takes 15 s to write and read. */
enum { CALLS_OF_A_SKETCH = 16000000 };

static const double usual_limit = 55;
static const char *const side_names[XG_SIDES] = {"base", "head"};

typedef struct {
  const cli_args *args;
  const xg_request *request;
  const char *commands[XG_SIDES];
  xg_runner runner;
  gint64 start;
  double limit;
  double traced_turn; /* the seconds that the last one took */
  GArray *turns;      /* of double[XG_SIDES] */
  GPtrArray *profiles[XG_SIDES];
  xg_timing *timing;
} contest;

static double elapsed(const contest *game) {
  return (double)(g_get_monotonic_time() - game->start) / G_USEC_PER_SEC;
}

static void show_progress(const contest *game) {
  const xg_timing *timing = game->timing;
  cli_print_notes(game->runner.notes);
  cli_status("%.0f s of %.0f: %u untraced and %u traced turns%s%s", elapsed(game), game->limit,
             game->turns->len, game->profiles[XG_HEAD]->len, timing->pairs ? ", so far " : "",
             timing->pairs ? xg_human_change(timing->change).text : "");
}

static xg_error *take_untraced_turn(contest *game) {
  double seconds[XG_SIDES];
  const xg_side first = g_random_boolean() ? XG_HEAD : XG_BASE;
  xg_error *error = xg_runner_time(&game->runner, game->commands[first], &seconds[first]);
  if (!error)
    error = xg_runner_time(&game->runner, game->commands[!first], &seconds[!first]);
  if (!error)
    g_array_append_vals(game->turns, seconds, 1);
  show_progress(game);
  return error;
}

static xg_error *write_profile(void *profile, FILE *out) {
  const xg_writer *writer;
  xg_error *error = xg_writer_find(XG_WRITES_GRAPH, "json", NULL, &writer);
  return error ? error : xg_writer_run(writer, &(xg_document){.profile = profile}, out);
}

static char *kept_path(const contest *game, xg_side side, guint number) {
  return g_strdup_printf("%s/%s.%u.json", cli_text(game->args, OPT_KEEP), side_names[side], number);
}

/* The traces are gone when the next run begins, and their names are not worth a note. */
static xg_error *load_run(contest *game, xg_side side, const GPtrArray *traces) {
  xg_load_options options;
  xg_dataset *dataset = NULL;
  xg_profile *profile = NULL;
  xg_error *error = cli_load_options(game->args, &options);
  options.progress = (xg_progress){0};
  const bool protecting = xg_protect_inputs(false);
  if (!error)
    error = xg_dataset_open((const char *const *)traces->pdata, traces->len, &options, &dataset);
  if (!error && !(error = xg_dataset_profile(dataset, game->request, &profile))) {
    profile->title = xg_profile_text(profile, game->commands[side]);
    profile->runs = 1;
    g_ptr_array_add(game->profiles[side], profile);
    error = xg_diagnose(profile, cli_switch(game->args, OPT_STRICT));
  }
  if (!error && profile->recording.lost)
    error = xg_fail("'%s': calls were lost: %s", profile->title, profile->recording.lost);
  xg_protect_inputs(protecting);
  xg_dataset_close(dataset);
  cli_load_options_clear(&options);
  char *path = !error && cli_given(game->args, OPT_KEEP)
                   ? kept_path(game, side, game->profiles[side]->len)
                   : NULL;
  if (path)
    error = xg_output_write(path, write_profile, profile);
  g_free(path);
  return error;
}

static xg_error *take_traced_turn(contest *game) {
  const double before = elapsed(game);
  const xg_side first = g_random_boolean() ? XG_HEAD : XG_BASE;
  xg_error *error = NULL;
  for (unsigned i = 0; i < XG_SIDES && !error; i++) {
    GPtrArray *traces = g_ptr_array_new_with_free_func(g_free);
    error = xg_runner_trace(&game->runner, game->commands[first ^ i], traces);
    if (!error)
      error = load_run(game, first ^ i, traces);
    g_ptr_array_unref(traces);
  }
  game->traced_turn = elapsed(game) - before;
  show_progress(game);
  return error;
}

static bool leaves_functions_out(const contest *game, xg_side side) {
  const xg_profile *profile = game->profiles[side]->pdata[0];
  return profile->recording.left_out && profile->recording.left_out->len;
}

/* It shows at once whether the builds can be traced. Of runs with very many calls it makes only a
 * sketch, without the shortest functions, since there may be no change to find. */
static xg_error *warm_up(contest *game, bool may_sketch) {
  xg_record_settings *settings = &game->runner.settings;
  settings->calls_before_budget = may_sketch && !settings->choice.overhead ? CALLS_OF_A_SKETCH : 0;
  xg_error *error = take_traced_turn(game);
  if (!error && !leaves_functions_out(game, XG_BASE) && !leaves_functions_out(game, XG_HEAD))
    settings->calls_before_budget = 0;
  return error;
}

static xg_error *replace_sketch(contest *game) {
  if (game->timing->looks > 1 && 2 * elapsed(game) > MAX(game->limit, usual_limit)) {
    xg_note(game->runner.notes, "to save time, the shortest functions count as their callers; "
                                "a higher --time-limit would trace them");
    return NULL;
  }
  game->runner.settings.calls_before_budget = 0;
  for (xg_side side = 0; side < XG_SIDES; side++)
    g_ptr_array_set_size(game->profiles[side], 0);
  return take_traced_turn(game);
}

/* The verdict needs the untraced turns, so further traced ones get only the time that those leave.
 */
static xg_error *play(contest *game, const xg_diff_options *options) {
  const bool by_statistic = options->stat.kind != XG_STAT_NONE;
  xg_timing *timing = game->timing;
  xg_error *error = warm_up(game, !by_statistic);
  for (bool last = false; !error && !last && timing->verdict == XG_UNCLEAR;) {
    const double before = elapsed(game);
    if ((error = take_untraced_turn(game)))
      break;
    const double needed = 1.5 * (elapsed(game) - before);
    last = game->turns->len >= FEWEST_UNTRACED &&
           (by_statistic || elapsed(game) + needed > game->limit);
    xg_timing_judge(timing, (const void *)game->turns->data, game->turns->len, options->threshold,
                    last);
  }
  const bool changed = timing->verdict == XG_CLEARLY_SLOWER || timing->verdict == XG_CLEARLY_FASTER;
  if (!error && changed && game->runner.settings.calls_before_budget)
    error = replace_sketch(game);
  const guint wanted = by_statistic ? TRACED_FOR_A_STATISTIC : changed ? MOST_TRACED : USUAL_TRACED;
  while (!error && game->profiles[XG_HEAD]->len < wanted &&
         ((by_statistic && game->profiles[XG_HEAD]->len < USUAL_TRACED) ||
          elapsed(game) + 1.2 * game->traced_turn < game->limit))
    error = take_traced_turn(game);
  return error;
}

/* Runs of an earlier comparison would be taken for these by a wildcard. */
static xg_error *prepare_keeping(const contest *game) {
  const char *folder = cli_text(game->args, OPT_KEEP);
  if (!folder)
    return NULL;
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return xg_fail_errno("%s: cannot make this folder", folder);
  char *first = kept_path(game, XG_BASE, 1);
  xg_error *error =
      g_file_test(first, G_FILE_TEST_EXISTS)
          ? xg_fail("%s holds runs already; empty it, or give --keep another folder", folder)
          : xg_output_check(first);
  g_free(first);
  return error;
}

static xg_error *gather(const cli_args *args, const xg_request *request, cli_runs *runs) {
  contest game = {.args = args,
                  .request = request,
                  .commands = {cli_text(args, OPT_BASE), cli_text(args, OPT_HEAD)},
                  .start = g_get_monotonic_time(),
                  .limit = usual_limit,
                  .timing = &runs->timing};
  if (args->input_count || !game.commands[XG_BASE] || !game.commands[XG_HEAD])
    return xg_fail_usage(
        "compare needs --base COMMAND and --head COMMAND, each in quotes; for traces, use diff");
  game.runner.notes = xg_notes_create();
  game.turns = g_array_new(FALSE, FALSE, sizeof(double[XG_SIDES]));
  for (xg_side side = 0; side < XG_SIDES; side++)
    game.profiles[side] = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free);
  xg_error *error = cli_function_choice(args, &game.runner.settings.choice);
  if (!error && cli_given(args, OPT_TIME_LIMIT))
    error =
        cli_blame(OPT_TIME_LIMIT, xg_parse_duration(cli_text(args, OPT_TIME_LIMIT), &game.limit));
  if (!error)
    error = prepare_keeping(&game);
  if (!error)
    error = xg_runner_open(&game.runner);
  if (!error)
    error = play(&game, &runs->options);
  cli_clear_status();
  cli_print_notes(game.runner.notes);
  xg_runner_close(&game.runner);
  for (xg_side side = 0; side < XG_SIDES; side++) {
    runs->counts[side] = game.profiles[side]->len;
    g_ptr_array_extend_and_steal(runs->profiles, game.profiles[side]);
  }
  xg_choice_clear(&game.runner.settings.choice);
  g_ptr_array_unref(game.runner.notes);
  g_array_unref(game.turns);
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  return cli_judge(args, gather, false, status);
}

const cli_command cli_compare = {
    .names = "compare",
    .usage = "[OPTIONS] --base COMMAND --head COMMAND",
    .summary = "Run two builds in turns, until it is clear whether one is slower and where",
    .examples = "xgraph compare --base old/benchmark --head new/benchmark\n"
                "xgraph compare --base 'old/app big.txt' --head 'new/app big.txt' --check -f md\n",
    .has_writers = true,
    .subject = XG_WRITES_DIFF,
    .run = run,
};

#include "command.h"
#include "look.h"

#include "analyze/top/lines.h"
#include "analyze/top/ranking.h"

#include <string.h>

static xg_error *parse_options(const cli_args *args, xg_rank_options *options) {
  const char *range = cli_text(args, OPT_RANGE), *minimum = cli_text(args, OPT_MIN);
  const char *rules = cli_text(args, OPT_GROUP_BY);
  options->all = cli_switch(args, OPT_ALL) || minimum;
  xg_error *error = cli_stat(args, OPT_STAT, &options->stat);
  if (!error)
    error = cli_regex(args, OPT_EXCLUDE, &options->exclude);
  uint64_t top = 0;
  if (!error)
    error = cli_integer(args, OPT_ROW_LIMIT, 1, UINT32_MAX, &top);
  if (!error && top && range)
    error = xg_fail_usage("--top N is short for --range 0..N; give only one of them");
  options->to = top ? (size_t)top : SIZE_MAX;
  if (!error && range)
    error = cli_blame(OPT_RANGE, xg_rank_parse_range(range, options));
  if (!error && minimum)
    error = cli_blame(OPT_MIN, xg_rank_parse_minimum(minimum, &options->minimum));
  if (!error && rules && strcmp(rules, "function") != 0)
    error = cli_blame(OPT_GROUP_BY, xg_categories_load(rules, &options->categories));
  return error ? error : xg_rank_check(options);
}

static xg_error *rank(const cli_args *args, const cli_loaded *loaded, const xg_profile *profile,
                      xg_rank_options *options, xg_ranking **ranking) {
  options->exclude_file = loaded->options.read.exclude_file;
  xg_error *error = NULL;
  if (!cli_given(args, OPT_GROUP_BY) && strcmp(loaded->profile->format, "pin") == 0)
    error = xg_categories_load("v8", &options->categories);
  xg_notes *notes = xg_notes_create();
  if (!error)
    error = xg_rank(profile, options, notes, ranking);
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  xg_rank_options options = {.stat = XG_STAT(SELF)};
  const xg_writer *writer = NULL;
  cli_loaded loaded = {0};
  xg_ranking *ranking = NULL;
  xg_error *error = cli_writer(args, XG_WRITES_TOP, &writer);
  xg_look look = {0};
  if (!error)
    error = cli_look(args, &look);
  if (!error)
    error = parse_options(args, &options);
  xg_request request = {.needs = xg_rank_needs_stacks(&options) ? XG_NEEDS_STACKS : 0,
                        .stats = {options.stat}};
  if (!error)
    error = cli_load(args, &request, &loaded);
  xg_profile *lines = NULL;
  if (!error && cli_switch(args, OPT_LINES))
    error = xg_profile_of_lines(loaded.profile, &lines);
  const xg_profile *profile = lines ? lines : loaded.profile;
  if (!error)
    error = rank(args, &loaded, profile, &options, &ranking);
  if (!error)
    error = cli_write(args, writer,
                      &(xg_document){.profile = profile, .ranking = ranking, .look = &look});
  cli_look_clear(&look);
  xg_ranking_free(ranking);
  xg_profile_free(lines);
  xg_categories_free(options.categories);
  g_clear_pointer(&options.exclude, xg_pattern_unref);
  cli_unload(&loaded);
  return error;
}

const cli_command cli_top = {
    .names = "top",
    .usage = "[OPTIONS] INPUT...",
    .summary = "Rank functions, or categories of them, as bars",
    .examples = "xgraph top trace.xray\n"
                "xgraph top trace.xray --stat p99 --range 0..10 -o slowest.svg\n"
                "xgraph top trace.xray --group-by namespace\n"
                "xgraph top vtune_hotspots.csv --no-omp-waits --min 1%\n"
                "xgraph top llvm_timings.yaml --names func_names.csv -f csv\n",
    .details =
        "Text, SVG and Markdown show 20 rows, and 5 members of each category; CSV and JSON show "
        "all.\n"
        "--exclude only takes rows off the list. To give their time to the caller, use --hide.\n"
        "\n"
        "Each line of a rules file is CATEGORY: TEST, and the first test that a function passes "
        "gives\n"
        "its category. Lines that start with # are comments. A TEST is one of:\n"
        "  REGEX, name REGEX     the full name matches\n"
        "  namespace REGEX       the outermost scope matches; likewise file and module\n"
        "  id 7, 10-19, 7000-    the function's id is one of these\n"
        "  *                     no other test passes\n",
    .has_writers = true,
    .subject = XG_WRITES_TOP,
    .run = run,
};

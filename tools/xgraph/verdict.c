#include "verdict.h"

#include "look.h"
#include "support/limits.h"

#include <string.h>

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

static xg_error *compare(const cli_args *args, cli_gatherer *gather, const xg_look *look,
                         xg_diff **diff) {
  cli_runs runs = {.profiles = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free)};
  xg_error *error = parse_options(args, &runs.options);
  xg_request request = request_for(look, &runs.options);
  if (!error)
    error = gather(args, &request, &runs);
  runs.options.timing = &runs.timing;
  if (!error)
    error = xg_diff_create((const xg_profile *const *)runs.profiles->pdata, runs.counts,
                           &runs.options, diff);
  g_ptr_array_unref(runs.profiles);
  if (!error && cli_switch(args, OPT_CHECK) &&
      (*diff)->added.count + (*diff)->removed.count == (*diff)->both->function_count - 1)
    error = xg_fail("no function is on both sides, so there is nothing to check; are the inputs, "
                    "--m1 and --m2 right?");
  return error;
}

static void warn_of_idle_check(const char *outcome) {
  xg_notes *notes = xg_notes_create();
  if (strcmp(outcome, "unknown") == 0)
    xg_note(notes, "--check passes, since with one run a side noise cannot be told from change; "
                   "give several runs a side, or a --threshold");
  if (strcmp(outcome, "unclear") == 0)
    xg_note(notes, "--check passes, though the verdict is unclear; raise --time-limit");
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

xg_error *cli_judge(const cli_args *args, cli_gatherer *gather, bool draws, int *status) {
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
    error = compare(args, gather, &look, &diff);
  if (!error)
    error = cli_write(args, writer, &(xg_document){.diff = diff, .look = &look});
  if (!error && cli_switch(args, OPT_CHECK)) {
    warn_of_idle_check(xg_diff_outcome(diff));
    *status = xg_diff_regressed(diff) ? CLI_REGRESSED : CLI_DONE;
  }
  xg_diff_free(diff);
  cli_look_clear(&look);
  return error;
}

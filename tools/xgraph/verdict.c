#include "verdict.h"

#include "look.h"
#include "support/limits.h"
#include "view/diff/places.h"

static xg_error *parse_options(const cli_args *args, xg_diff_options *options) {
  *options = (xg_diff_options){.threshold = XG_USUAL_THRESHOLD,
                               .threshold_given = cli_given(args, OPT_THRESHOLD),
                               .per = cli_text(args, OPT_PER)};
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

static xg_error *compare(const cli_args *args, cli_comparer *comparer, const xg_look *look,
                         xg_diff **diff) {
  xg_diff_options options;
  xg_error *error = parse_options(args, &options);
  xg_request request = request_for(look, &options);
  if (!error)
    error = comparer(args, &request, &options, diff);
  if (!error && cli_switch(args, OPT_CHECK) &&
      (*diff)->added.count + (*diff)->removed.count == (*diff)->both->function_count - 1)
    error = xg_fail("no function is on both sides, so there is nothing to check; are the inputs, "
                    "--m1 and --m2 right?");
  return error;
}

static int check(xg_outcome outcome, bool strict) {
  xg_notes *notes = xg_notes_create();
  if (outcome == XG_UNKNOWN)
    xg_note(notes, "--check passes, since with one run a side noise cannot be told from change; "
                   "give several runs a side, or a --threshold");
  if (outcome == XG_UNDECIDED)
    xg_note(notes, strict ? "the verdict is unclear, which fails --check --strict"
                          : "the verdict is unclear, which fails --check only with --strict");
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
  return outcome == XG_FAILS || (strict && outcome == XG_UNDECIDED) ? CLI_REGRESSED : CLI_DONE;
}

static void tell_verdict(const xg_diff *diff, const xg_look *look) {
  xg_notes *notes = xg_notes_create();
  char *sentence = xg_diff_sentence(diff, &look->source);
  xg_note(notes, "%s", sentence);
  cli_print_notes(notes);
  g_free(sentence);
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

xg_error *cli_judge(const cli_args *args, cli_comparer *comparer, bool draws, int *status) {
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
    error = compare(args, comparer, &look, &diff);
  if (!error)
    error = cli_write(args, writer, &(xg_document){.diff = diff, .look = &look});
  if (!error && diff->outcome == XG_FAILS && cli_given(args, OPT_OUTPUT))
    tell_verdict(diff, &look);
  if (!error && cli_switch(args, OPT_CHECK))
    *status = check(diff->outcome, cli_switch(args, OPT_STRICT));
  xg_diff_free(diff);
  cli_look_clear(&look);
  return error;
}

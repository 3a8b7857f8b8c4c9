/* From the shared options to a profile. */
#include "command.h"

#include "analyze/diagnose.h"
#include "support/limits.h"

#include <math.h>
#include <string.h>

static xg_error *parse_threads(const cli_args *args, cli_option_id option, xg_filter *filter) {
  if (!cli_given(args, option))
    return NULL;
  char *joined = g_strjoinv(",", (char **)cli_list(args, option));
  char **ids = g_strsplit(joined, ",", -1);
  filter->threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  xg_error *error = NULL;
  for (char **id = ids; *id && !error; id++) {
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(g_strstrip(*id), 10, 0, UINT32_MAX, &number, NULL))
      error = xg_fail_usage("'%s' is not a thread id", *id);
    g_array_append_vals(filter->threads, &(uint32_t){(uint32_t)number}, 1);
  }
  g_strfreev(ids);
  g_free(joined);
  return cli_blame(option, error);
}

static xg_error *parse_span(const char *text, xg_filter *filter) {
  const char *dots = strstr(text, "..");
  if (!dots)
    return xg_fail_usage("'%s' is not FROM..TO, as in 1s..1.5s, 200ms.. or ..2s", text);
  filter->timed = true;
  filter->to = INFINITY;
  char *from = g_strndup(text, (gsize)(dots - text));
  xg_error *error = *from ? xg_parse_duration(from, &filter->from) : NULL;
  g_free(from);
  if (!error && dots[2])
    error = xg_parse_duration(dots + 2, &filter->to);
  if (!error && filter->to < filter->from)
    error = xg_fail_usage("'%s' ends before it begins", text);
  return error;
}

xg_error *cli_threads_and_span(const cli_args *args, cli_option_id threads, cli_option_id span,
                               xg_filter *filter) {
  xg_error *error = parse_threads(args, threads, filter);
  return error || !cli_given(args, span)
             ? error
             : cli_blame(span, parse_span(cli_text(args, span), filter));
}

static xg_error *parse_filter(const cli_args *args, xg_filter *filter) {
  uint64_t depth = 0;
  xg_error *error = cli_regex(args, OPT_FOCUS, &filter->focus);
  if (!error)
    error = cli_regex(args, OPT_IGNORE, &filter->ignore);
  if (!error)
    error = cli_regex(args, OPT_HIDE, &filter->hide);
  if (!error)
    error = cli_threads_and_span(args, OPT_THREAD, OPT_TIME, filter);
  if (!error)
    error = cli_integer(args, OPT_DEPTH, 1, XG_MAX_DEPTH, &depth);
  filter->depth = (uint32_t)depth;
  return error;
}

xg_error *cli_load_options(const cli_args *args, xg_load_options *options) {
  *options = (xg_load_options){
      .maps = cli_list(args, OPT_MAP),
      .read = {.names_file = cli_text(args, OPT_NAMES),
               .keep_origins_apart = cli_given(args, OPT_GROUP_BY),
               .one_weight = cli_switch(args, OPT_ONE_WEIGHT),
               .drop_openmp_waits = cli_switch(args, OPT_NO_OMP_WAITS)},
      .progress = cli_progress(),
  };
  uint64_t jobs = 0;
  unsigned loader = 0, clock = XG_CLOCK_OWN;
  xg_error *error = cli_integer(args, OPT_JOBS, 1, XG_MAX_JOBS, &jobs);
  if (!error)
    error = cli_choice(args, OPT_LOADER, (const char *[]){"native", "llvm", NULL}, &loader);
  if (!error)
    error = cli_regex(args, OPT_EXCLUDE_FILE, &options->read.exclude_file);
  if (!error)
    error = cli_choice(args, OPT_CLOCK, xg_clock_names, &clock);
  options->raw =
      cli_switch(args, OPT_RAW) ||
      (cli_given(args, OPT_STYLE) && g_ascii_strcasecmp(cli_text(args, OPT_STYLE), "llvm") == 0);
  if (!error && options->raw && cli_given(args, OPT_CLOCK) && clock != XG_CLOCK_WALL)
    error = xg_fail_usage("--raw and --style=llvm go by the wall clock; leave them or --clock out");
  options->inlined = cli_switch(args, OPT_INLINED);
  options->by_label = cli_switch(args, OPT_BY_LABEL);
  options->clock = clock;
  options->jobs = (unsigned)jobs;
  options->llvm_loader = loader == 1;
  return error ? error : parse_filter(args, &options->filter);
}

void cli_load_options_clear(xg_load_options *options) {
  g_clear_pointer(&options->filter.focus, xg_pattern_unref);
  g_clear_pointer(&options->filter.ignore, xg_pattern_unref);
  g_clear_pointer(&options->filter.hide, xg_pattern_unref);
  g_clear_pointer(&options->filter.threads, g_array_unref);
  g_clear_pointer(&options->read.exclude_file, xg_pattern_unref);
}

static xg_error *begin_loading(const cli_args *args, const char *const *maps, cli_loaded *loaded) {
  *loaded = (cli_loaded){0};
  xg_error *error = cli_load_options(args, &loaded->options);
  if (maps)
    loaded->options.maps = maps;
  return error;
}

static xg_error *diagnose(void *args, xg_profile *profile) {
  xg_error *error = xg_diagnose(profile, cli_switch(args, OPT_STRICT));
  cli_print_notes(profile->notes);
  return error;
}

static xg_error *answer(const cli_args *args, xg_question question, cli_loaded *loaded) {
  question.review = diagnose;
  question.context = (void *)args;
  xg_error *error = xg_dataset_answer(loaded->dataset, &question, &loaded->findings);
  loaded->profile = loaded->findings.profile;
  return error;
}

static xg_error *make_profile(const cli_args *args, const xg_request *request, cli_loaded *loaded) {
  return answer(args, (xg_question){.request = request ? *request : (xg_request){0}}, loaded);
}

xg_error *cli_ask(const cli_args *args, xg_question question, cli_loaded *loaded) {
  xg_error *error = begin_loading(args, NULL, loaded);
  if (!error)
    error = xg_dataset_open(args->inputs, args->input_count, &loaded->options, &loaded->dataset);
  return error ? error : answer(args, question, loaded);
}

xg_error *cli_load_paths(const cli_args *args, const char *const *paths, size_t count,
                         const char *const *maps, const xg_request *request, cli_loaded *loaded) {
  xg_error *error = begin_loading(args, maps, loaded);
  if (!error)
    error = xg_dataset_open(paths, count, &loaded->options, &loaded->dataset);
  return error ? error : make_profile(args, request, loaded);
}

xg_error *cli_load_opened(const cli_args *args, xg_input *input, const char *const *maps,
                          const xg_request *request, cli_loaded *loaded) {
  xg_error *error = begin_loading(args, maps, loaded);
  if (error)
    xg_input_close(input);
  else
    error = xg_dataset_open_input(input, &loaded->options, &loaded->dataset);
  return error ? error : make_profile(args, request, loaded);
}

xg_error *cli_load(const cli_args *args, const xg_request *request, cli_loaded *loaded) {
  return cli_load_paths(args, args->inputs, args->input_count, NULL, request, loaded);
}

void cli_unload(cli_loaded *loaded) {
  xg_findings_clear(&loaded->findings);
  xg_dataset_close(loaded->dataset);
  cli_load_options_clear(&loaded->options);
  *loaded = (cli_loaded){0};
}

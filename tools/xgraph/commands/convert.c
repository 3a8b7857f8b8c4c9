#include "command.h"

#include "analyze/diagnose.h"
#include "plan/stream.h"
#include "write/trace/conversion.h"

/* Only trace events, --time and --strict need a replay; without one, memory does not grow with the
 * trace. */
static xg_error *load(const cli_args *args, bool replay, cli_loaded *loaded) {
  if (replay)
    return cli_load(args, &(xg_request){.needs = XG_NEEDS_WAITS}, loaded);
  xg_error *error = cli_load_options(args, &loaded->options);
  if (!error)
    error = xg_dataset_open(args->inputs, 1, &loaded->options, &loaded->dataset);
  if (!error)
    cli_print_notes(xg_dataset_notes(loaded->dataset));
  return error;
}

static xg_conversion choose_conversion(const cli_args *args, bool names_by_default) {
  bool symbolize = cli_switch(args, OPT_CONVERT_SYMBOLIZE);
  return (xg_conversion){
      .by_time = !cli_given(args, OPT_CONVERT_SORT) || cli_switch(args, OPT_CONVERT_SORT),
      .named = cli_given(args, OPT_CONVERT_SYMBOLIZE) ? symbolize : names_by_default,
      .marked_ids = symbolize,
      .mangled = cli_given(args, OPT_CONVERT_DEMANGLE) ? !cli_switch(args, OPT_CONVERT_DEMANGLE)
                                                       : cli_switch(args, OPT_CONVERT_NO_DEMANGLE),
  };
}

static void report_dropped(const xg_stream *stream) {
  xg_profile *empty = xg_profile_create();
  empty->title = stream->title;
  empty->format = stream->fdr ? "xray-fdr" : "";
  empty->anomalies = stream->dropped;
  xg_note_anomalies(empty, empty->notes);
  xg_note_loss(empty->notes, stream->title, stream->lost);
  cli_print_notes(empty->notes);
  xg_profile_free(empty);
}

static void report(const xg_stream *stream, const char *text) {
  xg_notes *notes = xg_notes_create();
  xg_note(notes, "%s: %s", stream->title, text);
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  if (args->input_count > 1)
    return xg_fail_usage("convert takes one trace at a time");
  const xg_writer *writer = NULL;
  xg_error *error = cli_writer(args, XG_WRITES_TRACE, &writer);
  if (error)
    return error;
  bool events = writer->write == xg_write_trace_events;
  cli_loaded loaded = {0};
  xg_filter wanted = {0};
  error = cli_threads_and_span(args, OPT_CONVERT_THREAD, OPT_CONVERT_TIME, &wanted);
  if (!error)
    error = load(args, events || wanted.timed || cli_switch(args, OPT_STRICT), &loaded);
  if (!error)
    error = xg_dataset_require_calls(loaded.dataset, "convert");
  xg_stream stream = {0};
  if (!error)
    error = xg_dataset_stream(loaded.dataset, &wanted, &stream);
  if (!error) {
    xg_conversion conversion = choose_conversion(args, events || stream.has_own_names);
    xg_document document = {.profile = loaded.profile,
                            .findings = &loaded.findings,
                            .stream = &stream,
                            .conversion = &conversion};
    error = cli_write(args, writer, &document);
    if (!error && !loaded.profile)
      report_dropped(&stream);
    if (!error && stream.has_counts)
      report(&stream, "only its timed calls are converted; to have all, record with --every-call");
    if (!error && (wanted.timed || wanted.threads) && !stream.window.passed)
      report(&stream, "no call of it lies within --time and --thread");
  }
  g_clear_pointer(&wanted.threads, g_array_unref);
  cli_unload(&loaded);
  return error;
}

const cli_command cli_convert = {
    .names = "convert",
    .usage = "[OPTIONS] TRACE",
    .summary = "Rewrite a trace as a basic-mode log, YAML or Chrome trace events",
    .examples = "xgraph convert trace.xray -o timeline.json\n"
                "xgraph convert trace.xray -f yaml --symbolize | less\n",
    .details = "Sorting uses a temporary file of 40 bytes for each record, and keeps each thread's "
               "own order.\n",
    .has_writers = true,
    .subject = XG_WRITES_TRACE,
    .run = run,
};

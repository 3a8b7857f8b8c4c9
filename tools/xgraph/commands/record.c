#include "recording.h"

#include "record/session.h"
#include "support/scratch.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>

enum { MAX_DEPTH_SETTING = 1 << 20, LISTED_TRACES = 4 };

static const double tolerable_slowdown = 0.5;

static xg_error *parse_min_duration(const char *text, uint64_t *nanoseconds) {
  double seconds = 0;
  xg_error *error = xg_parse_duration(text, &seconds);
  double whole = round(seconds * 1e6);
  if (!error && (whole < 0 || whole > INT32_MAX || fabs(whole - seconds * 1e6) > 1e-3))
    error = xg_fail_usage("'%s' is not a whole number of microseconds up to 2000s", text);
  *nanoseconds = error ? 0 : (uint64_t)whole * 1000;
  return error;
}

static xg_error *check_settings(const xg_record_settings *settings) {
  if (settings->mode == XG_MODE_FDR && settings->max_depth)
    return xg_fail_usage("--max-depth is not for FDR mode, which has no such limit");
  if (settings->mode == XG_MODE_BASIC && settings->ring_bytes)
    return xg_fail_usage("--ring-size is not for basic mode, which keeps every record");
  if (settings->standby && settings->max_bytes)
    return xg_fail_usage("--standby writes no trace; give --max-size to xgraph snapshot");
  if (settings->mode != XG_MODE_FAST && (settings->standby || xg_leaves_out(&settings->choice)))
    return xg_fail_usage("--standby, --overhead, --only and --skip need --mode fast");
  if (settings->mode != XG_MODE_FAST && (settings->library || settings->lists_untraced))
    return xg_fail_usage("--library and --list-untraced need --mode fast");
  if (settings->mode != XG_MODE_FAST && settings->choice.probes)
    return xg_fail_usage("--label and --span need --mode fast");
  return NULL;
}

static xg_error *parse_settings(const cli_args *args, xg_record_settings *settings) {
  const char *duration = cli_text(args, OPT_MIN_DURATION);
  unsigned mode = XG_MODE_FAST;
  xg_error *error =
      cli_choice(args, OPT_RECORD_MODE, (const char *[]){"fast", "basic", "fdr", NULL}, &mode);
  settings->mode = mode;
  settings->standby = cli_switch(args, OPT_STANDBY);
  settings->lists_untraced = cli_switch(args, OPT_LIST_UNTRACED);
  if (!error)
    error = cli_regex(args, OPT_LIBRARY, &settings->library);
  if (!error && duration)
    error = cli_blame(OPT_MIN_DURATION, parse_min_duration(duration, &settings->min_nanoseconds));
  if (!error)
    error = cli_size(args, OPT_RING_SIZE, &settings->ring_bytes);
  if (!error)
    error = cli_size(args, OPT_MAX_SIZE, &settings->max_bytes);
  if (!error)
    error = cli_integer(args, OPT_MAX_DEPTH, 1, MAX_DEPTH_SETTING, &settings->max_depth);
  if (!error)
    error = cli_function_choice(args, &settings->choice);
  return error ? error : check_settings(settings);
}

static void report(void *context, uint64_t calls, uint64_t bytes) {
  const xg_session *session = context;
  cli_print_notes(session->notes);
  if (!calls || session->settings.standby || session->settings.ring_bytes)
    return;
  char *size = g_format_size(bytes);
  cli_status("recording: %s, %s", xg_human_counted(calls, "call").text, size);
  g_free(size);
}

static void describe_cost(GString *line, const xg_finished_trace *trace,
                          const xg_record_settings *settings) {
  g_string_append_printf(line, ": %s; tracing ", xg_human_counted(trace->calls, "call").text);
  const xg_slowdown slowdown = trace->slowdown;
  /* Of so short a run, most is start-up that no trace shows, so a ratio would mislead. */
  if (slowdown.added_seconds < 0.02 && slowdown.share >= 0.01) {
    g_string_append_printf(line, "added about %.0f ms", ceil(1e3 * slowdown.added_seconds));
    return;
  }
  /* A program that mostly waits is slowed far less than a ratio suggests. */
  if (slowdown.at_least)
    g_string_append_printf(line, "made its running time at least %.1f times as long",
                           1 + slowdown.share);
  else if (slowdown.share >= 1)
    g_string_append_printf(line, "added about %.2f s to its %.2f s of running time",
                           slowdown.added_seconds, slowdown.added_seconds / slowdown.share);
  else if (slowdown.share >= 0.01)
    g_string_append_printf(line, "added about %.0f%% to its running time", 100 * slowdown.share);
  else
    g_string_append(line, "added under 1% to its running time");
  if (slowdown.share > tolerable_slowdown + settings->choice.overhead)
    g_string_append(line, settings->choice.overhead ? ", which --skip would lower"
                                                    : ", which --overhead 10% would lower");
}

static void note_traces(const xg_session *session, const GPtrArray *paths) {
  if (paths->len > LISTED_TRACES)
    xg_note(session->notes, "wrote %u traces in all, one for each program", paths->len);
  for (guint i = 0; i < MIN(paths->len, LISTED_TRACES); i++) {
    const xg_finished_trace *trace = xg_trace_at(&session->traces, i);
    char *size = g_format_size(trace->size);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "wrote %s (%s, from %s)", (const char *)paths->pdata[i], size,
                    trace->program);
    if (trace->calls)
      describe_cost(line, trace, &session->settings);
    else
      g_string_append(line, " with XRay's runtime, which costs much more than --mode fast");
    xg_note(session->notes, "%s", line->str);
    g_string_free(line, TRUE);
    g_free(size);
  }
}

static xg_error *keep(xg_session *session) {
  if (WIFSIGNALED(session->wait_status) && session->settings.mode == XG_MODE_BASIC)
    xg_note(session->notes,
            "a signal ended the program (%s), so up to 1023 records of each thread are missing",
            g_strsignal(WTERMSIG(session->wait_status)));
  else if (WIFSIGNALED(session->wait_status))
    xg_note(session->notes, "a signal ended the program (%s)",
            g_strsignal(WTERMSIG(session->wait_status)));
  GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
  xg_error *error = xg_traces_publish(&session->traces, session->output, session->wait_status,
                                      paths, session->notes);
  note_traces(session, paths);
  g_ptr_array_unref(paths);
  return error;
}

static xg_error *run(const cli_args *args, int *status) {
  sigset_t mask;
  char *output = NULL;
  xg_session session = {.command = args->inputs,
                        .maps = cli_list(args, OPT_RECORD_MAP),
                        .mask = &mask,
                        .notes = xg_notes_create(),
                        .report = report,
                        .context = &session};
  xg_error *error = parse_settings(args, &session.settings);
  if (!error && !session.settings.standby)
    error = cli_trace_output(args, "trace.xray", &output);
  if (!error && output)
    xg_note_abandoned_parts(output, session.notes);
  if (!error) {
    session.output = output ? output : "a snapshot";
    session.signals = xg_catch_signals(&mask);
    error = xg_session_run(&session);
    if (!error && session.traces.list->len)
      error = keep(&session);
    xg_traces_clear(&session.traces);
    xg_close(&session.signals);
  }
  cli_print_notes(session.notes);
  g_ptr_array_unref(session.notes);
  xg_choice_clear(&session.settings.choice);
  g_clear_pointer(&session.settings.library, xg_pattern_unref);
  g_free(output);
  if (!session.wait_status)
    return error;
  /* The program's failure counts for more than ours. */
  if (error)
    cli_print_error(error);
  xg_error_free(error);
  *status = xg_pass_on(session.wait_status, &mask);
  return NULL;
}

const cli_command cli_record = {
    .names = "record",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENT...]",
    .summary = "Run a program, and keep its trace (trace.xray) and names",
    .examples = "xgraph record -- ./server\n"
                "xgraph record --library libz -- git gc\n"
                "xgraph record -o cheap.xray --overhead 10% -- ./server\n"
                "xgraph record --label 'handle:request->url' -- ./server\n"
                "xgraph record --standby -- ./server\n",
    .run = run,
};

#include "recording.h"

#include "record/output/ask.h"
#include "record/signals.h"
#include "support/scratch.h"

#include <string.h>

static xg_error *copy_words(char *to, const char *from, size_t size) {
  if (size >= XG_LONGEST_WORDS)
    return xg_fail_usage("'%.40s...' is longer than %d bytes, which is the limit", from,
                         XG_LONGEST_WORDS - 1);
  memcpy(to, from, size);
  return NULL;
}

static xg_error *copy_pattern(char *to, const xg_pattern *regex) {
  return regex ? copy_words(to, xg_pattern_text(regex), strlen(xg_pattern_text(regex))) : NULL;
}

static xg_error *parse_trigger(const char *text, xg_snapshot_request *request) {
  const char *sign = strrchr(text, '>');
  if (!sign || sign == text)
    return xg_fail_usage("'%s' is not FUNCTION>TIME; write it in quotes, as in 'handle>5ms'", text);
  xg_error *error = xg_parse_duration(sign + 1 + strspn(sign + 1, " "), &request->slow_seconds);
  if (!error)
    error = copy_words(request->function, text, (size_t)(sign - text));
  g_strstrip(request->function);
  return error;
}

static xg_error *parse_request(const cli_args *args, xg_snapshot_request *request) {
  guint64 pid = 0;
  if (args->input_count > 1 ||
      !g_ascii_string_to_unsigned(args->inputs[0], 10, 1, INT32_MAX, &pid, NULL))
    return xg_fail_usage("give one process id: the server's, or that of its xgraph record");
  request->pid = (uint32_t)pid;
  xg_choice choice = {0};
  xg_error *error = cli_function_choice(args, &choice);
  request->overhead = choice.overhead;
  request->every_call = choice.every_call;
  if (!error)
    error = copy_pattern(request->only, choice.only);
  if (!error)
    error = copy_pattern(request->skip, choice.skip);
  const xg_probe_specs *specs = choice.probes;
  if (!error && specs)
    error = copy_words(request->labels, specs->label_lines, strlen(specs->label_lines));
  if (!error && specs)
    error = copy_words(request->spans, specs->span_lines, strlen(specs->span_lines));
  xg_choice_clear(&choice);
  xg_pattern *library = NULL;
  if (!error && !(error = cli_regex(args, OPT_LIBRARY, &library)))
    error = copy_pattern(request->library, library);
  g_clear_pointer(&library, xg_pattern_unref);
  if (!error && cli_given(args, OPT_FOR))
    error = cli_blame(OPT_FOR, xg_parse_duration(cli_text(args, OPT_FOR), &request->seconds));
  if (!error && cli_given(args, OPT_FOR) && request->seconds <= 0)
    error = xg_fail_usage("--for: give a time above 0, as in 10s");
  if (!error && cli_given(args, OPT_WHEN))
    error = cli_blame(OPT_WHEN, parse_trigger(cli_text(args, OPT_WHEN), request));
  if (!error && cli_given(args, OPT_COUNT) && !cli_given(args, OPT_WHEN))
    error = xg_fail_usage("--count counts the slow calls of --when; give that too");
  if (!error)
    error = cli_size(args, OPT_MAX_SIZE, &request->max_bytes);
  return error ? error : cli_integer(args, OPT_COUNT, 1, UINT32_MAX, &request->count);
}

static void note_result(const xg_snapshot_request *request, const xg_snapshot *result,
                        xg_notes *notes) {
  const char *output = result->path;
  char *size = g_format_size(result->size);
  if (result->slow_calls)
    xg_note(notes,
            "wrote %s (%s) with %s; explain with: xgraph tail %s --function '%s' --above %.6gms",
            output, size, xg_human_counted(result->slow_calls, "slow call").text, output,
            request->function, 1e3 * request->slow_seconds);
  else
    xg_note(notes, "wrote %s (%s)", output, size);
  g_free(size);
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  xg_snapshot_request request = {0};
  xg_snapshot result = {0};
  xg_notes *notes = xg_notes_create();
  char *output = NULL;
  xg_error *error = parse_request(args, &request);
  if (!error)
    error = cli_trace_output(args, "snapshot.xray", &output);
  if (!error && *request.function)
    cli_status("waiting for a slow call of %s", request.function);
  sigset_t mask;
  int signals = xg_catch_signals(&mask);
  if (!error)
    error = xg_snapshot_ask(&request, output, signals, notes, &result);
  if (!error)
    note_result(&request, &result, notes);
  xg_close(&signals);
  g_free(result.path);
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
  g_free(output);
  return error;
}

const cli_command cli_snapshot = {
    .names = "snapshot",
    .usage = "[OPTIONS] PID",
    .summary = "Save a trace of a running program, under record or not, and leave it running",
    .examples = "xgraph snapshot $(pidof redis-server) --for 10s\n"
                "xgraph record --standby -- ./server &\n"
                "xgraph snapshot $! --when 'handle>5ms' --count 3 -o slow.xray\n",
    .run = run,
};

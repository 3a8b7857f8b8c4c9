#include "recording.h"

#include "record/take.h"

xg_error *cli_function_choice(const cli_args *args, xg_choice *choice) {
  xg_error *error = cli_regex(args, OPT_ONLY, &choice->only);
  if (!error)
    error = cli_regex(args, OPT_SKIP, &choice->skip);
  if (!error)
    error = cli_percent(args, OPT_OVERHEAD, &choice->overhead);
  if (!error && cli_given(args, OPT_OVERHEAD) && choice->overhead <= 0)
    error = xg_fail_usage("--overhead: tracing always costs something; try 10%%, or --standby");
  return error;
}

xg_error *cli_trace_output(const cli_args *args, const char *usual, char **output) {
  const char *path = cli_given(args, OPT_OUTPUT) ? cli_text(args, OPT_OUTPUT) : usual;
  if (!*path || g_str_has_suffix(path, "/") || xg_output_is_stream(path))
    return xg_fail_usage("-o %s: a trace can only be recorded into a file; name one", path);
  *output = xg_output_target(path);
  xg_error *error = cli_check_output(args, path);
  return error ? error : xg_takes_check(*output);
}

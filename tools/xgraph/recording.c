#include "recording.h"

#include "record/output/publish.h"

#include <math.h>
#include <string.h>

enum { FEWEST_BUFFERS = 4 };

static xg_error *parse_size(const char *text, uint64_t *bytes) {
  static const char prefixes[] = "KMG";
  char *unit;
  double size = g_ascii_strtod(text, &unit);
  const char *prefix = *unit ? strchr(prefixes, g_ascii_toupper(*unit)) : NULL;
  if (prefix)
    size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
  bool valid = prefix && (!unit[1] || !g_ascii_strcasecmp(unit + 1, "B") ||
                          !g_ascii_strcasecmp(unit + 1, "iB"));
  if (!valid || !(size >= FEWEST_BUFFERS * XG_XRAY_BUFFER_BYTES && size <= 0x1p40))
    return xg_fail_usage("'%s' is not a size from 64K to 1024G, such as 256M", text);
  *bytes = (uint64_t)size;
  return NULL;
}

xg_error *cli_size(const cli_args *args, cli_option_id option, uint64_t *bytes) {
  const char *text = cli_text(args, option);
  return text ? cli_blame(option, parse_size(text, bytes)) : NULL;
}

static char *join_lines(const cli_args *args, cli_option_id option) {
  return cli_given(args, option) ? g_strjoinv("\n", (char **)cli_list(args, option)) : g_strdup("");
}

static xg_error *parse_probes(const cli_args *args, xg_probe_specs **specs) {
  char *labels = join_lines(args, OPT_LABEL), *spans = join_lines(args, OPT_SPAN);
  xg_error *error = xg_probe_specs_parse(labels, spans, specs);
  g_free(labels);
  g_free(spans);
  return error;
}

xg_error *cli_function_choice(const cli_args *args, xg_choice *choice) {
  choice->every_call = cli_switch(args, OPT_EVERY_CALL);
  xg_error *error = cli_regex(args, OPT_ONLY, &choice->only);
  if (!error)
    error = cli_regex(args, OPT_SKIP, &choice->skip);
  if (!error)
    error = cli_percent(args, OPT_OVERHEAD, &choice->overhead);
  if (!error && cli_given(args, OPT_OVERHEAD) && choice->overhead <= 0)
    error = xg_fail_usage("--overhead: tracing always costs something; try 10%%, or --standby");
  return error ? error : parse_probes(args, &choice->probes);
}

xg_error *cli_trace_output(const cli_args *args, const char *usual, char **output) {
  const char *path = cli_given(args, OPT_OUTPUT) ? cli_text(args, OPT_OUTPUT) : usual;
  if (!*path || g_str_has_suffix(path, "/") || xg_output_is_stream(path))
    return xg_fail_usage("-o %s: a trace can only be recorded into a file; name one", path);
  *output = xg_output_target(path);
  xg_error *error = cli_check_output(args, path);
  return error ? error : xg_traces_check(*output);
}

#include "look.h"

#include "support/limits.h"

#include <string.h>

static xg_error *parse_choice(const cli_args *args, cli_option_id option, xg_stat_choice *choice) {
  choice->given = cli_given(args, option);
  return cli_stat(args, option, &choice->stat);
}

static char *describe_filters(const cli_args *args) {
  GString *text = g_string_new(NULL);
  for (cli_option_id option = 0; option < OPT_COUNT_; option++) {
    if (!cli_is_filter(option))
      continue;
    char *name = cli_option_name(option);
    for (const char *const *value = cli_list(args, option); value && *value; value++)
      g_string_append_printf(text, "%s%s %s", text->len ? " " : "", name, *value);
    g_free(name);
  }
  return g_string_free(text, text->len == 0);
}

xg_error *cli_look(const cli_args *args, xg_look *look) {
  *look = (xg_look){.limits.all = cli_switch(args, OPT_ALL), .filters = describe_filters(args)};
  uint64_t nodes = 0;
  unsigned style = XG_STYLE_XGRAPH;
  xg_error *error = parse_choice(args, OPT_EDGE_LABEL, &look->edge_label);
  if (!error)
    error = parse_choice(args, OPT_EDGE_COLOUR, &look->edge_colour);
  if (!error)
    error = parse_choice(args, OPT_VERTEX_LABEL, &look->vertex_label);
  if (!error)
    error = parse_choice(args, OPT_VERTEX_COLOUR, &look->vertex_colour);
  if (!error)
    error = cli_integer(args, OPT_NODES, 1, XG_MAX_FUNCTIONS, &nodes);
  if (!error)
    error = cli_percent(args, OPT_NODE_SHARE, &look->node_share);
  if (!error)
    error = cli_percent(args, OPT_EDGE_SHARE, &look->edge_share);
  if (!error)
    error = cli_choice(args, OPT_STYLE, (const char *[]){"xgraph", "llvm", NULL}, &style);
  look->limits.nodes = (uint32_t)nodes;
  look->style = style;
  look->source =
      (xg_source_options){cli_text(args, OPT_SOURCE_ROOT), cli_text(args, OPT_SOURCE_URL)};
  look->quotes_source = cli_switch(args, OPT_SOURCE);
  if (!error && look->source.url && !strstr(look->source.url, "{file}"))
    error = xg_fail_usage(
        "--source-url: it needs {file}, as in https://example.org/blob/main/{file}#L{line}");
  return error;
}

void cli_look_clear(xg_look *look) {
  g_free((char *)look->filters);
}

xg_request cli_look_request(const xg_look *look, unsigned needs) {
  return (xg_request){needs,
                      {look->edge_label.stat, look->edge_colour.stat, look->vertex_label.stat,
                       look->vertex_colour.stat}};
}

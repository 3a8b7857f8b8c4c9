#include "command.h"

#include "write/names/map_yaml.h"

typedef struct {
  xg_map *map;
  xg_map_naming naming;
  size_t nameless;
} extraction;

static xg_error *write_map(void *context, FILE *out) {
  extraction *job = context;
  job->nameless = xg_write_map_yaml(job->map, job->naming, out);
  return NULL;
}

static xg_map_naming choose_naming(const cli_args *args) {
  if (!cli_switch(args, OPT_EXTRACT_SYMBOLIZE))
    return XG_WITHOUT_NAMES;
  bool demangle = cli_given(args, OPT_EXTRACT_DEMANGLE)
                      ? cli_switch(args, OPT_EXTRACT_DEMANGLE)
                      : !cli_switch(args, OPT_EXTRACT_NO_DEMANGLE);
  return demangle ? XG_WITH_NAMES : XG_WITH_SYMBOLS;
}

static void warn_of_nameless(const extraction *job) {
  xg_notes *notes = xg_notes_create();
  xg_note(notes, "%s has no name for %zu of its %zu functions; extract from the unstripped binary",
          job->map->path, job->nameless, job->map->function_count);
  cli_print_notes(notes);
  g_ptr_array_unref(notes);
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  if (args->input_count > 1)
    return xg_fail_usage("extract takes one binary, since each has its own map");
  extraction job = {.naming = choose_naming(args)};
  const char *output = cli_text(args, OPT_OUTPUT);
  xg_error *error = cli_check_output(args, output);
  if (!error)
    error = xg_map_open(args->inputs[0], &job.map);
  if (!error)
    error = xg_output_write(output, write_map, &job);
  if (!error && job.nameless)
    warn_of_nameless(&job);
  xg_map_free(job.map);
  return error;
}

const cli_command cli_extract = {
    .names = "extract",
    .usage = "[OPTIONS] BINARY",
    .summary = "Write a binary's instrumentation map as YAML",
    .examples = "xgraph extract --symbolize ./server -o map.yaml\n"
                "xgraph trace.xray -m map.yaml\n",
    .run = run,
};

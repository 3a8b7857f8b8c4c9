#include "command.h"

#include "symbols/map/map.h"

#include <string.h>

static xg_error *write_line(void *line, FILE *out) {
  fprintf(out, "%s\n", (const char *)line);
  return NULL;
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  const char *compiler = args->input_count == 1 ? args->inputs[0] : "";
  const bool link = cli_switch(args, OPT_LINK);
  const char *flags = NULL;
  xg_error *error = NULL;
  if (g_str_has_prefix(compiler, "clang"))
    flags = link ? "-fxray-instrument" : "-g " XG_INSTRUMENT_FLAGS;
  else if (g_str_has_prefix(compiler, "gcc") || g_str_has_prefix(compiler, "g++"))
    flags = link ? "" : "-g";
  else if (strcmp(compiler, "rustc") == 0)
    flags = link ? "" : "-g -C strip=none"; /* cargo strips releases */
  else
    error = xg_fail_usage("name one compiler: clang, gcc or rustc");
  if (!error)
    error = xg_output_write(cli_text(args, OPT_OUTPUT), write_line, (void *)flags);
  return error;
}

const cli_command cli_flags = {
    .names = "flags",
    .usage = "clang|gcc|rustc [--link]",
    .summary =
        "Print the flags that give the best recording: source lines, and with clang XRay's sleds",
    .examples = "make CFLAGS=\"-O2 $(xgraph flags gcc)\"\n"
                "RUSTFLAGS=\"$(xgraph flags rustc)\" cargo build --release\n",
    .run = run,
};

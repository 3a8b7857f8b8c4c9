#include "command.h"

#include "record/launch.h"
#include "symbols/map/map.h"

#include <string.h>

static xg_error *write_line(void *line, FILE *out) {
  fprintf(out, "%s\n", (const char *)line);
  return NULL;
}

/* The specs pass -pg to the compiler alone. Given to the linker, it would leave gmon.out behind. */
static xg_error *gcc_flags(bool link, char **flags) {
  char *specs = xg_runtime_file("gcc.specs"), *hooks = xg_runtime_file("gcc-hooks.o");
  if (specs && hooks)
    *flags = link ? g_strdup_printf("-specs=%s %s", specs, hooks)
                  : g_strdup_printf("-g -specs=%s", specs);
  g_free(hooks);
  g_free(specs);
  return *flags ? NULL
                : xg_fail("this xgraph has no support for gcc, which needs x86-64; use clang");
}

static xg_error *run(const cli_args *args, int *status) {
  (void)status;
  const char *compiler = args->input_count == 1 ? args->inputs[0] : "";
  const bool link = cli_switch(args, OPT_LINK);
  char *flags = NULL;
  xg_error *error = NULL;
  if (g_str_has_prefix(compiler, "clang"))
    flags = g_strdup(link ? "-fxray-instrument" : "-g " XG_INSTRUMENT_FLAGS);
  else if (g_str_has_prefix(compiler, "gcc") || g_str_has_prefix(compiler, "g++"))
    error = gcc_flags(link, &flags);
  else if (strcmp(compiler, "rustc") == 0)
    flags = g_strdup("-g -C strip=none -Z instrument-xray=always"); /* cargo strips releases */
  else
    error = xg_fail_usage("name one compiler: clang, gcc or rustc");
  if (!error)
    error = xg_output_write(cli_text(args, OPT_OUTPUT), write_line, flags);
  g_free(flags);
  return error;
}

const cli_command cli_flags = {
    .names = "flags",
    .usage = "clang|gcc|rustc [--link]",
    .summary = "Print the flags that make a program recordable",
    .examples = "make CFLAGS=\"-O2 $(xgraph flags gcc)\" LDFLAGS=\"$(xgraph flags gcc --link)\"\n"
                "RUSTC_BOOTSTRAP=1 RUSTFLAGS=\"$(xgraph flags rustc)\" cargo build --release\n",
    .run = run,
};

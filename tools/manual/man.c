#include "manual.h"

static const char opening[] = ".TH XGRAPH 1 \"\" \"xgraph " XG_VERSION "\" \"User Commands\"\n"
                              ".nh\n"
                              ".ad l\n"
                              ".SH NAME\n"
                              "xgraph \\- call-graph latency analyzer\n"
                              ".SH SYNOPSIS\n";

static const char description[] =
    ".SH DESCRIPTION\n"
    "xgraph records the calls of a compiled program, with no rebuild, and shows where its time\n"
    "goes, why its slowest calls are slow, and what changed between two builds.\n"
    "It also reads LLVM XRay's traces and other profilers' files.\n"
    ".PP\n"
    "Without a command, it runs\n"
    ".BR graph .\n"
    "Options may stand before or after the inputs, and \\- is standard input.\n"
    "Results go to standard output, and everything else to standard error.\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B DEBUGINFOD_URLS\n"
    "Servers to ask for the debug information of a stripped binary; by default none.\n"
    ".TP\n.B NO_COLOR\n"
    "If not empty, output to a terminal has no colour.\n"
    ".TP\n.B TMPDIR\n"
    "Where temporary files go; by default /var/tmp.\n"
    ".TP\n.B XDG_CACHE_HOME\n"
    "Holds xgraph/plans, the cache of how to patch each binary; by default \\(ti/.cache.\n"
    ".TP\n.B XGRAPH_DEBUG_PATH\n"
    "Folders with separate debug information, separated by colons; by default /usr/lib/debug.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nBad input, or a failure to read or write.\n"
    ".TP\n.B 2\nBad usage.\n"
    ".TP\n.B 3\n.B \\-\\-check\nfound a regression.\n"
    ".PP\n.B record\nexits as its program did.\n"
    ".SH SEE ALSO\n"
    ".BR dot (1),\n"
    ".BR llvm\\-xray (1),\n"
    "and the manual, which is installed in share/doc/xgraph.\n";

/* Text that comes out as typed, so that it can be pasted into a shell. */
static void put(const char *text, FILE *out) {
  for (const char *at = text; *at; at = g_utf8_next_char(at)) {
    gunichar c = g_utf8_get_char(at);
    if (c == '.' && (at == text || at[-1] == '\n'))
      fputs("\\&.", out);
    else if (c == '-')
      fputs("\\-", out);
    else if (c == '\\')
      fputs("\\e", out);
    else if (c == '\'' || c == '^' || c == '~' || c == '`')
      fprintf(out, "\\(%s", c == '\'' ? "aq" : c == '^' ? "ha" : c == '~' ? "ti" : "ga");
    else if (c >= 0x80)
      fprintf(out, "\\[u%04X]", c);
    else
      fputc((int)c, out);
  }
}

static void put_between(const char *before, const char *text, const char *after, FILE *out) {
  fputs(before, out);
  put(text, out);
  fputs(after, out);
}

static void write_option(const cli_option *option, FILE *out) {
  manual_flags flags = manual_flags_of(option);
  fputs(".TP\n", out);
  if (*flags.letter)
    put_between("\\fB", flags.letter, "\\fR, ", out);
  put_between("\\fB", flags.word, "\\fR", out);
  if (option->value)
    put_between(" \\fI", option->value, "\\fR", out);
  put_between("\n", option->help, "\n", out);
}

/* Options that most commands have are described once, and only named under each. */
static bool is_shared(const cli_option *option) {
  return (option->commands & CLI_FILTERS) == CLI_FILTERS;
}

static void write_shared_names(const cli_command_row *row, FILE *out) {
  const char *before = ".PP\nShared options: \\fB";
  FOR_EACH_OPTION(option, row->bit) {
    if (is_shared(option)) {
      put_between(before, manual_flags_of(option).word, "\\fR", out);
      before = ",\n\\fB";
    }
  }
  fputs(".\n", out);
}

static void write_command(const cli_command_row *row, FILE *out) {
  const cli_command *command = row->command;
  char *pattern = manual_name_pattern(command), *formats = xg_writer_list(command->subject);
  put_between(".SS ", pattern, "\n", out);
  put_between("", command->summary, g_str_has_suffix(command->summary, ".") ? "\n" : ".\n", out);
  put_between(".PP\n.RS 4\n.EX\n", command->examples, ".EE\n.RE\n", out);
  FOR_EACH_OPTION(option, row->bit) {
    if (!is_shared(option))
      write_option(option, out);
  }
  if (command->has_writers)
    put_between(".PP\nFormats: ", formats, ".\n", out);
  write_shared_names(row, out);
  if (command->details)
    put_between(".PP\n.nf\n", command->details, ".fi\n", out);
  g_free(formats);
  g_free(pattern);
}

xg_error *manual_write_man(void *context, FILE *out) {
  (void)context;
  fputs(opening, out);
  FOR_EACH_COMMAND(row) {
    char *name = cli_command_name(row->command);
    put_between("\\fBxgraph ", name, "\\fR ", out);
    put_between("", row->command->usage, row[1].command ? "\n.br\n" : "\n", out);
    g_free(name);
  }
  fputs(description, out);
  char *stats = xg_stat_list(XG_HAS_ALL_STATS);
  put_between(".PP\n.I STAT\nis one of none, ", stats, ", or any percentile, as in p99.9.\n", out);
  g_free(stats);

  fputs(".SH COMMANDS\n", out);
  FOR_EACH_COMMAND(row) {
    write_command(row, out);
  }
  fputs(".SH SHARED OPTIONS\n", out);
  FOR_EACH_OPTION(option, CLI_ANY) {
    if (is_shared(option))
      write_option(option, out);
  }
  fputs(closing, out);
  return NULL;
}

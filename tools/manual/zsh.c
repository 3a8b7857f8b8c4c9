#include "manual.h"

#include <string.h>

static const char opening[] = "#compdef xgraph\n"
                              "# zsh completion for xgraph, written by its build.\n"
                              "\n"
                              "local -a known specs\n"
                              "known=(\n";

static const char dispatch[] =
    ")\n"
    "\n"
    "local command=graph\n"
    "if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then\n"
    "  _alternative 'commands:command:{_describe command known}' 'files:input:_files'\n"
    "  return\n"
    "elif ((${known[(I)${(b)words[2]}:*]})); then\n"
    "  command=$words[2]\n"
    "  shift words\n"
    "  ((CURRENT--))\n"
    "fi\n"
    "\n"
    "case $command in\n";

static const char closing[] = "esac\n"
                              "\n"
                              "local dashes=${words[(i)--]}\n"
                              "if [[ $command == record ]] && ((dashes < CURRENT)); then\n"
                              "  shift $dashes words\n"
                              "  ((CURRENT -= dashes))\n"
                              "  _normal\n"
                              "elif [[ $command == record ]]; then\n"
                              "  _arguments -S $specs '(-)*::program: _normal'\n"
                              "else\n"
                              "  _arguments -S $specs '*:input:_files'\n"
                              "fi\n";

/* Inside single quotes, with a backslash before each of `special`. */
static void put(const char *text, const char *special, FILE *out) {
  for (; *text; text++) {
    if (*text == '\'')
      fputs("'\\''", out);
    else
      fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
  }
}

static void write_spec(const cli_command *command, const cli_option *option, const char *flag,
                       FILE *out) {
  bool is_long = flag[1] == '-';
  fprintf(out, "    '*%s%s[", flag, !option->value ? "" : is_long ? "=" : "+");
  put(option->help, "[]\\", out);
  fputc(']', out);
  if (option->value) {
    char *choices = manual_choices(command, option);
    fputc(':', out);
    put(option->value, ":\\", out);
    if (choices)
      fprintf(out, ":(%s)", choices);
    else
      fputs(manual_takes_file(option) ? ":_files" : ": ", out);
    g_free(choices);
  }
  fputs("'\n", out);
}

static void write_command(const cli_command_row *row, FILE *out) {
  char *pattern = manual_name_pattern(row->command);
  fprintf(out, "%s)\n  specs=(\n", pattern);
  g_free(pattern);
  FOR_EACH_OPTION(option, row->bit) {
    manual_flags flags = manual_flags_of(option);
    write_spec(row->command, option, flags.word, out);
    if (*flags.letter)
      write_spec(row->command, option, flags.letter, out);
  }
  fputs("  )\n  ;;\n", out);
}

xg_error *manual_write_zsh(void *context, FILE *out) {
  (void)context;
  fputs(opening, out);
  FOR_EACH_COMMAND(row) {
    char **names = g_strsplit(row->command->names, " ", -1);
    for (char **name = names; *name; name++) {
      fprintf(out, "  '%s:", *name);
      put(row->command->summary, "", out);
      fputs("'\n", out);
    }
    g_strfreev(names);
  }
  fputs(dispatch, out);
  FOR_EACH_COMMAND(row) {
    write_command(row, out);
  }
  fputs(closing, out);
  return NULL;
}

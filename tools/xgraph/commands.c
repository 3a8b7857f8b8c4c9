#include "commands.h"

#include <string.h>

#define COMMAND(bit, command) extern const cli_command command;
#include "commands.def"
#undef COMMAND

const cli_command_row cli_commands[] = {
#define COMMAND(bit, command) {bit, &(command)},
#include "commands.def"
#undef COMMAND
    {0}};

char *cli_command_name(const cli_command *command) {
  return g_strndup(command->names, strcspn(command->names, " "));
}

const cli_command_row *cli_find_command(const char *name) {
  for (const cli_command_row *row = cli_commands; row->command; row++) {
    char **names = g_strsplit(row->command->names, " ", -1);
    bool found = g_strv_contains((const char **)names, name);
    g_strfreev(names);
    if (found)
      return row;
  }
  return NULL;
}

static void print_option(const cli_option *option, FILE *out) {
  char **spellings = g_strsplit(option->spellings, " ", -1);
  bool has_letter = spellings[1] && !spellings[1][1];
  char *form =
      g_strdup_printf("%c%c%c --%s %s", has_letter ? '-' : ' ', has_letter ? spellings[1][0] : ' ',
                      has_letter ? ',' : ' ', spellings[0], option->value ? option->value : "");
  fprintf(out, "  %-28s %s\n", form, option->help);
  g_free(form);
  g_strfreev(spellings);
}

static void print_commands(FILE *out) {
  fputs("\nCommands (see xgraph COMMAND --help):\n", out);
  for (const cli_command_row *row = cli_commands; row->command; row++) {
    char *name = cli_command_name(row->command);
    fprintf(out, "  %-11s %s\n", name, row->command->summary);
    g_free(name);
  }
}

void cli_print_help(const cli_command_row *row, bool overview, FILE *out) {
  const cli_command *command = row->command;
  char *name = cli_command_name(command);
  fprintf(out, overview ? "Usage: xgraph [%s] %s\n%s\n" : "Usage: xgraph %s %s\n%s\n", name,
          command->usage, command->summary);
  g_free(name);
  if (overview)
    print_commands(out);

  fputs("\nExamples:\n", out);
  char **examples = g_strsplit(command->examples, "\n", -1);
  for (char **line = examples; *line; line++)
    if (**line)
      fprintf(out, "  %s\n", *line);
  g_strfreev(examples);

  fputs("\nOptions:\n", out);
  bool takes_stat = false;
  for (const cli_option *option = cli_options; option < cli_options + OPT_COUNT_; option++) {
    if ((option->commands & row->bit) && option->help) {
      print_option(option, out);
      takes_stat |= g_strcmp0(option->value, "STAT") == 0;
    }
  }
  char *formats = xg_writer_list(command->subject), *stats = xg_stat_list(XG_HAS_ALL_STATS);
  if (command->has_writers)
    fprintf(out, "\nFORMAT is one of %s.\n", formats);
  if (takes_stat)
    fprintf(out, "STAT is one of none, %s, or any pNN.N.\n", stats);
  if (command->details)
    fprintf(out, "\n%s", command->details);
  g_free(stats);
  g_free(formats);
}

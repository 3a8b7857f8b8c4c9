#include "manual.h"

#include <string.h>

const cli_option *manual_next_option(const cli_option *from, unsigned commands) {
  for (; from < cli_options + OPT_COUNT_; from++)
    if ((from->commands & commands) && from->help)
      return from;
  return NULL;
}

manual_flags manual_flags_of(const cli_option *option) {
  manual_flags flags = {0};
  char **spellings = g_strsplit(option->spellings, " ", -1);
  g_snprintf(flags.word, sizeof flags.word, "--%s", spellings[0]);
  if (spellings[1] && !spellings[1][1])
    g_snprintf(flags.letter, sizeof flags.letter, "-%s", spellings[1]);
  g_strfreev(spellings);
  return flags;
}

static char *without_commas(char *list) {
  GString *words = g_string_new(list);
  g_string_replace(words, ",", "", 0);
  g_free(list);
  return g_string_free(words, FALSE);
}

char *manual_choices(const cli_command *command, const cli_option *option) {
  const char *value = option->value;
  if (strcmp(value, "FORMAT") == 0)
    return without_commas(xg_writer_list(command->subject));
  if (strcmp(value, "STAT") == 0)
    return without_commas(xg_stat_list(XG_HAS_ALL_STATS));
  bool literal = g_regex_match_simple("^[a-z0-9_-]+(\\|[a-z0-9_-]+)+$", value, 0, 0);
  return literal ? g_strdelimit(g_strdup(value), "|", ' ') : NULL;
}

bool manual_takes_file(const cli_option *option) {
  return strstr(option->value, "FILE") || strcmp(option->value, "RULES") == 0;
}

char *manual_name_pattern(const cli_command *command) {
  return g_strdelimit(g_strdup(command->names), " ", '|');
}

int main(int argc, char **argv) {
  static xg_producer *const producers[] = {manual_write_man, manual_write_bash, manual_write_zsh};
  xg_error *error = argc == 1 + (int)G_N_ELEMENTS(producers)
                        ? NULL
                        : xg_fail_usage("usage: xgraph-manual MAN_PAGE BASH_FILE ZSH_FILE");
  for (size_t i = 0; !error && i < G_N_ELEMENTS(producers); i++)
    error = xg_output_write(argv[i + 1], producers[i], NULL);
  if (!error)
    return CLI_DONE;
  cli_print_error(error);
  xg_error_free(error);
  return CLI_FAILED;
}

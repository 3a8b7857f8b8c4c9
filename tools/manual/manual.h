/* A program for the build: it writes the man page and the shell completions. */
#ifndef MANUAL_MANUAL_H
#define MANUAL_MANUAL_H

#include "commands.h"

xg_producer manual_write_man, manual_write_bash, manual_write_zsh;

#define FOR_EACH_COMMAND(row) for (const cli_command_row *row = cli_commands; row->command; row++)

/* The options that --help shows for any of `commands`. */
#define FOR_EACH_OPTION(option, commands)                                                          \
  for (const cli_option *option = manual_next_option(cli_options, commands); option;               \
       option = manual_next_option(option + 1, commands))
const cli_option *manual_next_option(const cli_option *from, unsigned commands);

/* The spellings that --help shows. */
typedef struct {
  char letter[4]; /* "-o", or "" */
  char word[64];  /* "--output" */
} manual_flags;
manual_flags manual_flags_of(const cli_option *option);

/* The words that the option's value may be, separated by spaces; NULL unless they are known. Free
 * them with g_free. */
char *manual_choices(const cli_command *command, const cli_option *option);
bool manual_takes_file(const cli_option *option);

/* "diff|graph-diff". Free it with g_free. */
char *manual_name_pattern(const cli_command *command);

#endif

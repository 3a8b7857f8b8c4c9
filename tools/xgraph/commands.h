/* The table of commands, from commands.def, and the help that is made from it. */
#ifndef XGRAPH_COMMANDS_H
#define XGRAPH_COMMANDS_H

#include "command.h"

typedef struct {
  cli_command_bit bit;
  const cli_command *command;
} cli_command_row;

/* Ends with a zeroed row. */
extern const cli_command_row cli_commands[];

/* The usual name. Free it with g_free. */
char *cli_command_name(const cli_command *command);
/* NULL if no command has that name. */
const cli_command_row *cli_find_command(const char *name);

/* With `overview`, also lists the commands. */
void cli_print_help(const cli_command_row *row, bool overview, FILE *out);

#endif

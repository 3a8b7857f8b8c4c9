/* Options that the commands which record have in common. */
#ifndef XGRAPH_RECORDING_H
#define XGRAPH_RECORDING_H

#include "command.h"
#include "record/settings.h"

/* Leaves *bytes alone if the option is not given. */
xg_error *cli_size(const cli_args *args, cli_option_id option, uint64_t *bytes);
/* Clear the choice even after an error. */
xg_error *cli_function_choice(const cli_args *args, xg_choice *choice);
/* The file that -o names, behind any links. Free it with g_free. */
xg_error *cli_trace_output(const cli_args *args, const char *usual, char **output);

#endif

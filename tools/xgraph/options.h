/* The command line, parsed against options.def. */
#ifndef XGRAPH_OPTIONS_H
#define XGRAPH_OPTIONS_H

#include "profile/stat.h"
#include "support/text/pattern.h"

typedef enum {
  CLI_GRAPH = 1 << 0,
  CLI_RECORD = 1 << 1,
  CLI_ACCOUNT = 1 << 2,
  CLI_STACK = 1 << 3,
  CLI_CONVERT = 1 << 4,
  CLI_EXTRACT = 1 << 5,
  CLI_FDR_DUMP = 1 << 6,
  CLI_DIFF = 1 << 7,
  CLI_TAIL = 1 << 8,
  CLI_TOP = 1 << 9,
  CLI_TABLE = 1 << 10,

  CLI_SNAPSHOT = 1 << 11,
  CLI_FLAGS = 1 << 12,
  CLI_COMPARE = 1 << 13,
  CLI_WAITS = 1 << 14,
  CLI_DIFFS = CLI_DIFF | CLI_COMPARE,
  CLI_RECORDERS = CLI_RECORD | CLI_SNAPSHOT,
  CLI_FILTERS =
      CLI_GRAPH | CLI_ACCOUNT | CLI_STACK | CLI_DIFFS | CLI_TAIL | CLI_TOP | CLI_TABLE | CLI_WAITS,
  CLI_LOADERS = CLI_FILTERS | CLI_CONVERT,
  CLI_WRITERS = CLI_LOADERS,
  CLI_ANY = CLI_LOADERS | CLI_RECORDERS | CLI_FLAGS | CLI_EXTRACT | CLI_FDR_DUMP,
} cli_command_bit;

typedef enum {
#define OPTION(id, spellings, value, commands, help) OPT_##id,
#include "options.def"
#undef OPTION
  OPT_COUNT_
} cli_option_id;

typedef struct {
  const char *spellings, *value;
  unsigned commands;
  const char *help;
} cli_option;

extern const cli_option cli_options[OPT_COUNT_];

typedef struct {
  GPtrArray *values[OPT_COUNT_];    /* in order and NULL-terminated; NULL if never given */
  size_t inputs_before[OPT_COUNT_]; /* how many inputs stood before its last use */
  const char **inputs;              /* NULL-terminated */
  size_t input_count;
} cli_args;

/* `words` follow the command's name. For `record`, the first input ends the options. */
xg_error *cli_parse(cli_command_bit command, char **words, cli_args *args);
void cli_args_clear(cli_args *args);
/* Whether the option that `word` spells, in any command, takes the next word as its value. */
bool cli_takes_next_word(const char *word);

/* Whether it chooses which calls count, as --focus does. */
bool cli_is_filter(cli_option_id option);
/* "--output". Free it with g_free. */
char *cli_option_name(cli_option_id option);
/* Puts the option's name before an error. Passes NULL through. */
xg_error *cli_blame(cli_option_id option, xg_error *error);

/* The last value wins. Those with an out parameter leave it alone if the option was not given. */
bool cli_given(const cli_args *args, cli_option_id option);
bool cli_switch(const cli_args *args, cli_option_id option); /* false after --name=false */
const char *cli_text(const cli_args *args, cli_option_id option);
const char *const *cli_list(const cli_args *args, cli_option_id option);
xg_error *cli_integer(const cli_args *args, cli_option_id option, uint64_t min, uint64_t max,
                      uint64_t *value);
xg_error *cli_stat(const cli_args *args, cli_option_id option, xg_stat *stat);
/* "5%" or "5" gives 0.05. "0.05" is ambiguous, and an error. */
xg_error *cli_percent(const cli_args *args, cli_option_id option, double *fraction);
/* The value's index in a NULL-terminated list. */
xg_error *cli_choice(const cli_args *args, cli_option_id option, const char *const *choices,
                     unsigned *index);
/* A pattern that matches what any use of the option matches. Release it with xg_pattern_unref. */
xg_error *cli_regex(const cli_args *args, cli_option_id option, xg_pattern **regex);

#endif

/* What a command is, and the steps that commands share. */
#ifndef XGRAPH_COMMAND_H
#define XGRAPH_COMMAND_H

#include "options.h"
#include "plan/answer.h"
#include "support/output.h"
#include "write/writer.h"

enum { CLI_DONE, CLI_FAILED, CLI_MISUSED, CLI_REGRESSED };

typedef struct {
  const char *names; /* separated by spaces; the first is the usual one */
  const char *usage; /* what follows the name: "[OPTIONS] INPUT..." */
  const char *summary;
  const char *examples; /* lines, each with its newline */
  const char *details;  /* likewise, or NULL: what the options' own lines have no room for */
  bool has_writers;     /* for --help to list the formats of `subject` */
  xg_subject subject;
  /* There is at least one input. *status is the exit status if no error is returned. */
  xg_error *(*run)(const cli_args *args, int *status);
} cli_command;

/* load.c */

/* Reads the options that all loading commands share. Clear the result even after an error. */
xg_error *cli_load_options(const cli_args *args, xg_load_options *options);
void cli_load_options_clear(xg_load_options *options);
/* Reads a --thread and a --time. Release the filter's threads even after an error. */
xg_error *cli_threads_and_span(const cli_args *args, cli_option_id threads, cli_option_id span,
                               xg_filter *filter);

typedef struct {
  xg_load_options options;
  xg_dataset *dataset;
  xg_findings findings;
  xg_profile *profile; /* that of the findings */
} cli_loaded;

/* Merges all the inputs into one profile, and prints its diagnosis. Release it even after an error.
 */
xg_error *cli_load(const cli_args *args, const xg_request *request, cli_loaded *loaded);
xg_error *cli_ask(const cli_args *args, xg_question question, cli_loaded *loaded);
/* The same for some of the inputs, with `maps` in place of -m unless it is NULL. */
xg_error *cli_load_paths(const cli_args *args, const char *const *paths, size_t count,
                         const char *const *maps, const xg_request *request, cli_loaded *loaded);
/* The same for one input that is open already, which it takes over. */
xg_error *cli_load_opened(const cli_args *args, xg_input *input, const char *const *maps,
                          const xg_request *request, cli_loaded *loaded);
void cli_unload(cli_loaded *loaded);

/* output.c */

/* The writer that -f and -o choose. Ask before loading, so that a typo fails at once. */
xg_error *cli_writer(const cli_args *args, xg_subject subject, const xg_writer **writer);
/* cli_writer does this too. */
xg_error *cli_check_output(const cli_args *args, const char *path);
/* Writes to -o or standard output. Sets the document's columns, colour and notes. */
xg_error *cli_write(const cli_args *args, const xg_writer *writer, xg_document *document);

/* messages.c */

void cli_set_quiet(bool quiet);
/* One line on standard error, made safe for a terminal. */
void cli_print_error(const xg_error *error);
/* The same for each note that this run has not printed yet, unless --quiet. */
void cli_print_notes(const xg_notes *notes);
/* Between these, notes wait; those that many inputs share are then printed once. */
void cli_hold_notes(void);
void cli_release_notes(void);
/* One line that the next replaces, if standard error is a terminal. */
G_GNUC_PRINTF(1, 2) void cli_status(const char *format, ...);
void cli_clear_status(void);
/* Draws a bar on standard error, if that is a terminal and the work is long. */
xg_progress cli_progress(void);
/* For bench/run, if XGRAPH_TIMING is set. */
void cli_print_timing(void);

#endif

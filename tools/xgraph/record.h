/* The parts of `record`. */
#ifndef XGRAPH_RECORD_H
#define XGRAPH_RECORD_H

#include "command.h"
#include "symbols/objects.h"

#include <signal.h>

/* record_run.c */

/* What the user asked of XRay's runtime. Zero asks for nothing. */
typedef struct {
  bool fdr;
  uint64_t min_microseconds, max_depth, ring_bytes;
} record_settings;

enum { RECORD_BUFFER_BYTES = 16384 };

/* Holds back the signals that would end us before the logs are safe. Gives the mask to go back to.
 */
void record_hold_signals(sigset_t *mask);
/* Runs the command with its logs going to `folder`, and passes signals on to it. */
xg_error *record_run(const char *const *command, const record_settings *settings,
                     const char *folder, const sigset_t *mask, int *wait_status);
/* Ends as the command did: dies of its signal, or else returns its exit status. */
int record_pass_on(int wait_status, const sigset_t *mask);

/* record_programs.c */

/* The instrumented programs that a command may run, by the name that their logs will carry. */
typedef struct {
  GHashTable *by_name; /* of xg_symbols */
  char *folder;        /* of the command's own program */
  xg_error *problem;   /* why that program has no map, or NULL */
} record_programs;

/* Opens them before the run, since they may be rebuilt during it. `maps` may be NULL. Clear the
 * result even after an error. */
xg_error *record_programs_open(const char *const *command, const char *const *maps, xg_notes *notes,
                               record_programs *programs);
/* Also looks in the usual places for one that the command did not mention. NULL if there is none.
 */
xg_symbols *record_programs_find(record_programs *programs, const char *name, xg_notes *notes);
void record_programs_clear(record_programs *programs);

/* record_logs.c */

typedef struct {
  char *path, *program;
  uint64_t size;
  bool of_command; /* written by the command's own program */
} record_log;

/* Makes a folder for the logs on the file system of `output`. */
xg_error *record_make_folder(const char *output, char **folder);
/* Removes it with all that is left in it. */
void record_remove_folder(const char *folder);
/* The logs that hold records, the main one first. *empty counts the others. */
GArray *record_list_logs(const char *folder, const char *command, size_t *empty);
/* Moves a log to `output`, with its names unless `symbols` is NULL. */
xg_error *record_keep_log(const record_log *log, xg_symbols *symbols, const char *output,
                          xg_notes *notes);
/* Moves a trace that is about to be replaced, and its names, to OUTPUT.old. */
xg_error *record_set_aside(const char *output, xg_notes *notes);

#endif

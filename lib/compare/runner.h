/* Runs shell commands, traced or not, with their output put aside, and leaves nothing behind. */
#ifndef XG_COMPARE_RUNNER_H
#define XG_COMPARE_RUNNER_H

#include "compare/descendants.h"
#include "compare/input.h"
#include "record/settings.h"
#include "support/notes.h"

#include <signal.h>

typedef struct {
  xg_notes *notes;
  char *folder; /* temporary; others may put things in it too */
  char *traces; /* a folder in that, for the latest traced run */
  int output, signals, home;
  sigset_t mask;
  int stopping_signal; /* one that came for us, or 0 */
  xg_shared_input input;
  xg_descendants descendants;
} xg_runner;

typedef struct {
  const char *text;
  const char *title;  /* what messages call it */
  const char *folder; /* where it runs; NULL for our own */
  double patience;    /* the seconds after which it is killed; 0 for no limit */
  bool reads_nothing; /* it does not get our standard input */
  bool throttled;     /* see xg_descendants_throttle */
} xg_command;

/* Close it even after an error. */
xg_error *xg_runner_open(xg_runner *runner, xg_notes *notes);
/* If a signal stopped it, this ends the process by that. */
void xg_runner_close(xg_runner *runner);

/* A command that fails is an error, with the end of what it printed. */
xg_error *xg_runner_time(xg_runner *runner, const xg_command *command, double *seconds);
/* Appends the paths of its traces, which last until the next such run. */
xg_error *xg_runner_trace(xg_runner *runner, const xg_command *command,
                          const xg_record_settings *settings, GPtrArray *traces);

#endif

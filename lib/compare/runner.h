/* Running a shell command again and again, traced or not, with its output put aside. */
#ifndef XG_COMPARE_RUNNER_H
#define XG_COMPARE_RUNNER_H

#include "record/settings.h"
#include "support/error.h"
#include "support/notes.h"

#include <signal.h>

typedef struct {
  xg_record_settings settings;
  xg_notes *notes;
  char *folder, *trace; /* for the latest traced run */
  int output, signals;
  sigset_t mask;
  int stopping_signal; /* one that came for us, or 0 */
} xg_runner;

/* Set the first two members. Close it even after an error. */
xg_error *xg_runner_open(xg_runner *runner);
/* If a signal stopped it, this ends the process by that. */
void xg_runner_close(xg_runner *runner);

/* A command that fails is an error, with the end of what it printed. */
xg_error *xg_runner_time(xg_runner *runner, const char *command, double *seconds);
/* Appends the paths of its traces, which last until the next such run. */
xg_error *xg_runner_trace(xg_runner *runner, const char *command, GPtrArray *traces);

#endif

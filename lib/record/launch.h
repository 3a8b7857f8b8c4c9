/* Choosing the runtime for a command, starting it, and ending as it did. */
#ifndef XG_RECORD_LAUNCH_H
#define XG_RECORD_LAUNCH_H

#include "record/code/object.h"
#include "record/settings.h"

#include <signal.h>

/* A file that is installed with the recorder, or NULL. Free it with g_free. */
char *xg_runtime_file(const char *name);

/* What can be told of a command before it runs. */
typedef struct {
  GPtrArray *programs; /* of xg_object: the instrumented ones that it mentions, or that -m does */
  GArray *libraries;   /* of xg_member, from -m */
  xg_error *problem;   /* why its own program is not among them, or NULL */
} xg_forecast;

/* `maps` may be NULL. Clear the result even after an error. */
xg_error *xg_forecast_make(const char *const *command, const char *const *maps,
                           xg_forecast *forecast);
/* Why our recorder cannot serve, or NULL. Free it with g_free. */
char *xg_forecast_obstacle(const xg_forecast *forecast);
void xg_forecast_clear(xg_forecast *forecast);

/* Holds back the signals that would end us before the traces are safe. Returns a descriptor that
 * reads them, and gives the mask to go back to. */
int xg_catch_signals(sigset_t *mask);
/* Passes on those that have come, and notes any that would have ended us. */
void xg_forward_signals(int signals, pid_t child, int *stopping);

/* Our environment, changed so that programs greet the socket `name`. Free it with g_strfreev. */
char **xg_recorder_environment(const char *name, const char *secret, int *library_fd);
/* Descriptors for a command's standard input, and for both its standard output and error. */
typedef struct {
  int input, output;
} xg_streams;

/* Without `streams`, the command shares ours. */
xg_error *xg_spawn(const char *const *command, char *const *environment, const sigset_t *mask,
                   const xg_streams *streams, pid_t *child);
/* Ends as the command did: dies of its signal, or else returns its exit status. */
int xg_pass_on(int wait_status, const sigset_t *mask);

#endif

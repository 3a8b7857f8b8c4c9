/* Starts a command, with the runtime preloaded or without. */
#ifndef XG_RECORD_LAUNCH_H
#define XG_RECORD_LAUNCH_H

#include "support/error.h"

#include <signal.h>

/* A file that is installed with the recorder, or NULL. Free it with g_free. */
char *xg_runtime_file(const char *name);

/* Our environment, with the runtime preloaded and given `setting`. Free it with g_strfreev, and
 * close *library_fd after the run. */
char **xg_recorder_environment(const char *setting, int *library_fd);

/* Descriptors for a command's standard input, and for both its standard output and error. */
typedef struct {
  int input, output;
} xg_streams;

/* Without `streams`, the command shares ours. */
xg_error *xg_spawn(const char *const *command, char *const *environment, const sigset_t *mask,
                   const xg_streams *streams, pid_t *child);

#endif

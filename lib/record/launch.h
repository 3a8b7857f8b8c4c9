/* Starts a command, with the runtime preloaded or without. */
#ifndef XG_RECORD_LAUNCH_H
#define XG_RECORD_LAUNCH_H

#include "support/error.h"

#include <signal.h>

/* A file that is installed with the recorder, or NULL. Free it with g_free. */
char *xg_runtime_file(const char *name);

/* The value of XG_RECORDER_VARIABLE. Free it with g_free. */
char *xg_recorder_setting(const char *secret, const char *addresses);
/* Our environment, with the runtime preloaded and given `setting`. Free it with g_strfreev, and
 * close *library_fd after the run. */
char **xg_recorder_environment(const char *setting, int *library_fd);

/* Descriptors for a command's standard input, and for both its standard output and error. */
typedef struct {
  int input, output;
} xg_streams;

/* Without `streams`, the command shares ours. With `gate`, the child may wait just before exec,
 * until the socket *gate is shut down; else that is -1. */
xg_error *xg_spawn(const char *const *command, char *const *environment, const sigset_t *mask,
                   const xg_streams *streams, int *gate, pid_t *child);

#endif

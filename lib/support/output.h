/* The only code that creates or replaces a user's files. A file is replaced by a complete one, if
 * the user may write it, and never if it has been an input. */
#ifndef XG_SUPPORT_OUTPUT_H
#define XG_SUPPORT_OUTPUT_H

#include "support/error.h"

#include <stdio.h>
#include <sys/stat.h>

/* Whether `path` can be written now. Ask before long work; writing asks again. */
xg_error *xg_output_check(const char *path);
/* Whether it is a descriptor, pipe or device, which is written through and not replaced. */
bool xg_output_is_stream(const char *path);
/* The path at the end of all links, which may not exist. Free it with g_free. */
char *xg_output_target(const char *path);

/* A file that has no name until it is complete, so that nothing is left of it if we are killed.
 * Zeroed is closed. */
typedef struct {
  FILE *file;
  char *temporary; /* its name, on a file system that cannot do without */
  /* Before it renames over a file, ext4 writes the new one to disk, which for a trace takes long.
   * This goes without, at the risk that a power cut leaves neither. */
  bool hurried;
} xg_staged;

/* Like xg_output_check, but only a plain file will do. */
xg_error *xg_staged_check(const char *path);

/* `path` tells the folder. */
xg_error *xg_staged_open(const char *path, xg_staged *staged);
/* The same for a file that is to be found under the name `temporary` if we are killed. */
xg_error *xg_staged_open_as(const char *path, const char *temporary, xg_staged *staged);
/* Closes its descriptor for now, if it has a name. */
void xg_staged_release(xg_staged *staged);
/* Undoes that. If somebody has removed its name meanwhile, it goes on as a copy. */
xg_error *xg_staged_reopen(xg_staged *staged, const char *path);
/* Takes over a file that another program wrote. */
xg_error *xg_staged_adopt(const char *written, const char *path, xg_staged *staged);
/* Flushes it, and reports any write that failed. */
xg_error *xg_staged_finish(xg_staged *staged, const char *path);
xg_error *xg_staged_commit(xg_staged *staged, const char *path);
void xg_staged_close(xg_staged *staged);

/* Makes other processes wait that want to replace the same file. It is not an error if the folder
 * allows no lock. */
typedef struct {
  char *path;
  int fd;
} xg_output_lock;

xg_output_lock xg_output_take_lock(const char *path);
void xg_output_release_lock(xg_output_lock *lock);

/* Checks, stages and commits a file. NULL and "-" are standard output. */
typedef xg_error *xg_producer(void *context, FILE *out);
xg_error *xg_output_write(const char *path, xg_producer *produce, void *context);

/* Whether inputs are remembered from now on. The library leaves that to the tool. Returns
 * what held before. */
bool xg_protect_inputs(bool protect);
void xg_remember_input(const struct stat *input);

#endif

/* Gives every run of a command the same standard input: ours, from where it stood at the start. */
#ifndef XG_COMPARE_INPUT_H
#define XG_COMPARE_INPUT_H

#include "compare/background.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct {
  enum { XG_NO_INPUT, XG_FILE_INPUT, XG_STREAM_INPUT } kind;
  off_t start; /* of a file */
  int copy;    /* a temporary file with what a stream has given so far */
  uint64_t copied;
  bool ended;
  int given, fed; /* the run's end of the pipe, and ours */
  xg_background feeder;
  xg_error *error; /* the feeder's */
} xg_shared_input;

/* Close it even after an error. */
xg_error *xg_shared_input_open(xg_shared_input *input);
void xg_shared_input_close(xg_shared_input *input);

/* The descriptor lasts until xg_shared_input_end, which must follow even after an error. */
xg_error *xg_shared_input_begin(xg_shared_input *input, int *fd);
xg_error *xg_shared_input_end(xg_shared_input *input);

#endif

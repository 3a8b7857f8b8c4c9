/* A finished trace that has no name yet, and giving it one. */
#ifndef XG_RECORD_TAKE_H
#define XG_RECORD_TAKE_H

#include "profile/recording.h"
#include "record/code/object.h"
#include "record/stream/slowdown.h"
#include "support/output.h"

typedef struct {
  xg_staged trace;
  uint64_t size;
  char *program;
  GArray *members;        /* of xg_member; NULL if nothing names it */
  xg_index called;        /* ids; if it is empty, they are read off the trace */
  xg_recording recording; /* for a log that does not tell it itself */
  uint64_t calls;         /* 0 if unknown */
  xg_slowdown slowdown;
  bool of_command; /* made by the command's own program */
  xg_staged names;
} xg_take;

/* An array of xg_take, which it clears. */
GArray *xg_takes_create(void);

/* An error if a trace cannot be kept at `output`, with its names. */
xg_error *xg_takes_check(const char *output);
/* Puts the main one first and at `output`, and the others in numbered files, whose paths it adds to
 * `written`. Nothing is replaced before all are complete. If the program `failed`, the last trace
 * of one that did not is kept too. */
xg_error *xg_takes_keep(GArray *takes, const char *output, bool failed, GPtrArray *written,
                        xg_notes *notes);

#endif

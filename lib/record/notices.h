/* Answers the notices that the runtime sends from each process of the command. */
#ifndef XG_RECORD_NOTICES_H
#define XG_RECORD_NOTICES_H

#include "record/backend.h"

/* Set the first three, and zero the rest. */
typedef struct {
  xg_run *run;
  const xg_backend *backend;
  void *state;
  GHashTable *arrived;        /* by path: whether the backend has been given that object */
  GHashTable *first_mappings; /* by program: the arrays that it started with */
  char *escape;               /* how a process got out of our reach, or NULL */
} xg_notices;

/* Takes over `file`, which came with the notice and may be -1. */
void xg_notices_answer(xg_notices *notices, int connection, xg_notice *notice, int file);
/* Tells of the objects that were seen but never traced, and clears the rest. */
void xg_notices_end(xg_notices *notices);

#endif

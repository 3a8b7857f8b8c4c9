/* Answers the notices that the runtime sends from each process of the command. */
#ifndef XG_RECORD_NOTICES_H
#define XG_RECORD_NOTICES_H

#include "record/backend.h"
#include "record/channel.h"
#include "record/sites/system_calls/guards.h"

/* Set the first part, and zero the rest. */
typedef struct {
  xg_run *run;
  const xg_backend *backend;
  void *state;
  /* For following a process into a static program. Other clients that come meanwhile are deferred.
   */
  const char *setting; /* as in XG_RECORDER_VARIABLE */
  const xg_listeners *listeners;
  void (*defer)(void *context, int connection);
  void *context;

  xg_guards guards;
  GHashTable *arrived;        /* by path: whether the backend has been given that object */
  GHashTable *first_mappings; /* by program: the arrays that it started with */
  char *escape;               /* how a process got out of our reach, or NULL */
} xg_notices;

/* Takes over `file`, which came with the notice and may be -1. */
void xg_notices_answer(xg_notices *notices, int connection, xg_notice *notice, int file);
/* For a notice that waits, from a tracee that the caller has opened. */
void xg_notices_answer_tracee(xg_notices *notices, xg_tracee *tracee, const xg_notice *notice);
/* Enters the static program that a thread is about to start. It waits until `gate` is shut down. */
void xg_notices_follow(xg_notices *notices, const char *path, pid_t pid, pid_t tid,
                       xg_purposes forbidden, int gate);
/* Tells of the objects that were seen but never traced, and clears the rest. */
void xg_notices_end(xg_notices *notices);

#endif

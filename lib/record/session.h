/* Runs a command under a recorder, until it ends. */
#ifndef XG_RECORD_SESSION_H
#define XG_RECORD_SESSION_H

#include "record/launch.h"
#include "record/output/publish.h"
#include "record/settings.h"
#include "record/signals.h"

typedef struct {
  const char *const *command;
  const char *const *maps;     /* for programs that cannot tell us what they are; may be NULL */
  xg_record_settings settings; /* the mode changes if our recorder cannot serve */
  const char *output;          /* where the traces will be kept */
  int signals;                 /* from xg_catch_signals */
  const sigset_t *mask;
  /* As for xg_spawn. With these, the caller looks after the command's processes, and signals are
   * passed on as by xg_forward_signals. */
  const xg_streams *streams;
  xg_notes *notes;
  /* Called when there may be new notes, and otherwise a few times a second. May be NULL. */
  void (*report)(void *context, uint64_t calls, uint64_t bytes);
  void *context;

  int wait_status, stopping_signal;
  xg_traces traces; /* for the caller to clear, even after an error */
} xg_session;

/* It is an error if nothing was recorded, except on standby. */
xg_error *xg_session_run(xg_session *session);

#endif

/* A way to record: our own recorder, or XRay's runtime. The session runs the command and answers
 * its processes in the same way for both. */
#ifndef XG_RECORD_BACKEND_H
#define XG_RECORD_BACKEND_H

#include "record/forecast.h"
#include "record/output/publish.h"
#include "record/output/snapshot_messages.h"
#include "record/settings.h"
#include "record/tracee/object_cache.h"
#include "record/tracee/tracee.h"

#include <signal.h>

/* What a backend shares with the session. */
typedef struct {
  const xg_record_settings *settings;
  const char *output;
  const xg_forecast *forecast;
  xg_notes *notes;
  xg_object_cache objects;
  xg_traces *traces; /* the finished ones */
  pid_t command;
  bool traces_shell;      /* if that is the command */
  uint32_t program_count; /* that have begun */
  uint64_t calls, bytes;  /* so far */
  bool refused;           /* a note says that some code is not traced */
  bool left_running;      /* a note says that a program outlives the command */
  xg_error *failure;      /* for which the command was killed before it ran; or NULL */
} xg_run;

/* An object in a process that waits. None of the object's code has run. */
typedef struct {
  xg_tracee *tracee;
  const xg_notice *notice;
  uint32_t program;
  const char *program_name;
  xg_object *object;
  const xg_mapping *code;
  bool is_program, is_library; /* the second is the system's */
  GArray *library_code;        /* as in xg_object, if only the calls into it are traced; or NULL */
  GPtrArray *importers; /* the objects that are traced whole, of those that have come with it */
} xg_arrival;

typedef struct {
  /* May change how the command starts. Close *state even after an error. */
  xg_error *(*open)(xg_run *run, char ***environment, sigset_t *mask, void **state);
  /* Before the first object of a process that belongs to no program yet. */
  xg_error *(*begin_program)(void *state, const xg_arrival *arrival);
  /* An object that came with the program arrives twice: at the start, and before its constructors.
   */
  xg_error *(*add_object)(void *state, const xg_arrival *arrival);
  /* Once all the objects that a program starts with have arrived. May be NULL. */
  void (*check_start)(void *state, uint32_t program);
  /* Takes over both descriptors. NULL if it gives no snapshots. */
  void (*begin_snapshot)(void *state, xg_snapshot_request *request, int connection, int file);
  /* These two are only for a backend that gives them. The second tells where a thread that was at
   * that address before the code was patched must go on. */
  bool (*takes_snapshot)(void *state);
  uint64_t (*moved)(void *state, uint64_t address);
  /* Returns how many microseconds may pass until the next call. */
  gint64 (*work)(void *state);
  /* Once the command has ended. Adds the traces that are left. */
  xg_error *(*finish)(void *state);
  /* If there are none: a cause that only this backend can have, or NULL. */
  const char *(*why_no_calls)(void *state, int wait_status);
  void (*close)(void *state);
} xg_backend;

extern const xg_backend xg_own_backend, xg_xray_backend;

#endif

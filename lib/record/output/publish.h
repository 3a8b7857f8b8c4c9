/* Gives finished traces their names. These are the rules for replacing files, for `record` and
 * `snapshot` alike. */
#ifndef XG_RECORD_OUTPUT_PUBLISH_H
#define XG_RECORD_OUTPUT_PUBLISH_H

#include "profile/recording.h"
#include "record/policy/slowdown.h"
#include "support/output.h"

/* How likely it is that the user means a program. The highest gets the trace that they named. */
typedef enum {
  XG_OWN_PROGRAM = 0,
  XG_CHIEF_PROGRAM = 1,   /* the command names it */
  XG_SYSTEM_PROGRAM = -1, /* something else has started it */
  XG_BUSY_SHELL = -2,
  XG_BRIEF_PROGRAM = -3, /* one of the system's that ran for a moment, as cat does in a script */
  XG_IDLE_SHELL = -4,
} xg_rank;

typedef struct {
  xg_staged file;
  uint64_t size;
  char *program;
  GArray *members;        /* of xg_member; NULL if nothing names it */
  xg_index called;        /* ids; if it is empty, they are read off the trace */
  xg_index sampled;       /* see xg_names_source */
  xg_recording recording; /* for a log that does not tell it itself */
  uint64_t calls;         /* 0 if unknown */
  xg_slowdown slowdown;
  bool cut;      /* it ends before its program did */
  bool has_rate; /* its header has a better tick rate than we could measure */
  xg_rank rank;
  pid_t pid;
  bool is_system, may_be_wrapper; /* the second has no sleds, and ran only for a moment */
} xg_finished_trace;

/* The traces of one run. */
typedef struct {
  GArray *list; /* of xg_finished_trace, which it clears */
  struct timespec began;
  struct stat earlier; /* what was at the output then; zeroed if nothing was */
  unsigned dropped;    /* brief programs */
} xg_traces;

void xg_traces_begin(xg_traces *traces, const char *output);
void xg_traces_clear(xg_traces *traces); /* accepts a zeroed one */
/* Takes it over. A program that it has replaced by exec may turn out to be a wrapper. Of the brief
 * programs, only the largest is kept. */
void xg_traces_add(xg_traces *traces, const xg_finished_trace *trace);
/* At the end, that one and a shell go too, unless they are the best there is. If something
 * `went_wrong`, the program that the user meant may be missing, and they do not take its place. */
void xg_traces_drop_incidental(xg_traces *traces, bool went_wrong, xg_notes *notes);
/* Closes their descriptors, as far as they can be opened again. */
void xg_traces_release_files(xg_traces *traces);

static inline xg_finished_trace *xg_trace_at(const xg_traces *traces, guint index) {
  return &g_array_index(traces->list, xg_finished_trace, index);
}

/* An error if a trace cannot be kept at `output`, with its names. */
xg_error *xg_traces_check(const char *output);
/* Puts the main one first and at `output`, and the others in numbered files, and adds their paths
 * to `written`. A file that another run wrote meanwhile is not replaced. If the program `failed` or
 * a trace is cut, the earlier trace is kept too. */
xg_error *xg_traces_publish(xg_traces *traces, const char *output, bool failed, GPtrArray *written,
                            xg_notes *notes);

/* What an unfinished trace says of itself. */
#define XG_UNFINISHED "the trace is cut: record was killed, or could not write on"

/* The first free name for one, from `number` on. Free it with g_free. */
char *xg_part_name(const char *output, uint32_t number);
/* A trace that is still being written, under a name beside `output`. Closing it removes its names
 * too. */
xg_error *xg_open_part(const char *output, uint32_t number, xg_staged *part);
void xg_close_part(xg_staged *part);
/* Tells of those that a killed run has left. */
void xg_note_abandoned_parts(const char *output, xg_notes *notes);

#endif

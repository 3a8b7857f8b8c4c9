/* The table of writers. A writer is one function here and one row in writers.def. */
#ifndef XG_WRITE_WRITER_H
#define XG_WRITE_WRITER_H

#include "analyze/findings.h"
#include "write/format.h"

#include <stdio.h>

/* What is being written. Each has its own formats, of which the first is the default. */
typedef enum {
  XG_WRITES_GRAPH,
  XG_WRITES_ACCOUNT,
  XG_WRITES_STACKS,
  XG_WRITES_TRACE,
  XG_WRITES_DIFF,
  XG_WRITES_TAIL,
  XG_WRITES_TOP,
  XG_WRITES_TABLE,
  XG_WRITES_WAITS,
} xg_subject;

/* A writer reads the members that belong to its subject. */
typedef struct {
  const xg_profile *profile;
  const xg_findings *findings; /* with that profile, for a report; or NULL */
  struct xg_stream *stream;    /* the trace to convert */
  const struct xg_look *look;  /* how to draw a graph */
  const struct xg_account *account;
  const struct xg_stack_listing *stacks;
  const struct xg_conversion *conversion;
  const struct xg_diff *diff;
  const struct xg_tail *tail;
  const struct xg_ranking *ranking;
  const struct xg_table *table;
  const struct xg_wait_listing *waits;
  xg_format format; /* set by xg_writer_run, for a function that writes several */
  unsigned columns; /* the width of the terminal, or 0 if the output is not one */
  bool colour;      /* whether escape sequences for colour are welcome */
  xg_notes *notes;  /* for what the writer has to tell the user */
} xg_document;

/* For a format that has no place for a ~. */
void xg_note_approximate(const xg_document *document);

/* Failed writes to `out` need no check: its owner looks at ferror. */
typedef xg_error *xg_write_function(const xg_document *document, FILE *out);

typedef struct {
  xg_subject subject;
  xg_format format;
  xg_write_function *write;
  unsigned needs; /* xg_needs */
} xg_writer;

/* The writer named `format`; if that is NULL, the one for the suffix of `path`; else the default.
 */
xg_error *xg_writer_find(xg_subject subject, const char *format, const char *path,
                         const xg_writer **writer);
xg_error *xg_writer_run(const xg_writer *writer, xg_document *document, FILE *out);
/* Whether its output is not for a terminal. */
bool xg_writer_is_binary(const xg_writer *writer);
/* "dot, svg, json". Free it with g_free. */
char *xg_writer_list(xg_subject subject);

#endif

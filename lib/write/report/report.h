/* The parts of the HTML report's data. page/data.js describes the result. */
#ifndef XG_WRITE_REPORT_REPORT_H
#define XG_WRITE_REPORT_REPORT_H

#include "analyze/diff/diff.h"
#include "syntax/json.h"
#include "write/writer.h"

enum { XG_REPORT_TEXT_WIDTH = 200, XG_REPORT_SENTENCE_WIDTH = 2000 };

typedef struct {
  const xg_document *document;
  const xg_profile *profile; /* of a diff, the one with the functions of both sides */
  const xg_diff *diff;       /* or NULL */
  char *title;
  xg_json *json;
  char **names;     /* by function */
  GArray *listed;   /* the functions that the page has, in its order */
  uint32_t *places; /* by function: 1 + its place in `listed`, or 0 */
  char **drawn;     /* by function: the name that the graph has for it, or NULL */
  bool *cited;      /* by function: a finding names it, so it gets its source whatever its weight */
  size_t quoted_functions, quoted_bytes;
  bool has_lines;      /* some function has */
  GHashTable *sources; /* the files that were read; or NULL */
  xg_notes *notes;
  char *why_no_flame, *why_no_tails;
  const char *why_no_waits;
} xg_report;

/* page.c. Sets the report's `json` for `write_data`. */
xg_error *xg_report_write_page(xg_report *report, xg_error *(*write_data)(xg_report *), FILE *out);

/* functions.c */

/* Lists the functions that matter most. */
void xg_report_choose_functions(xg_report *report);
/* The number by which the page knows a function, which is listed if it was not yet. -1 for the
 * root. */
void xg_report_refer(xg_report *report, const char *key, uint32_t function);
/* The same for one that a finding names. */
void xg_report_cite(xg_report *report, const char *key, uint32_t function);
/* Comes after everything that refers to functions. */
void xg_report_write_functions(xg_report *report);
void xg_report_write_change(const xg_report *report, const char *key, uint32_t index);
/* Writes ticks in the unit of the page. */
void xg_report_value(const xg_report *report, const char *key, double ticks);

/* Writes a text that is at most so many columns wide, and frees it. Does nothing with NULL. */
void xg_report_take_text(const xg_report *report, const char *key, char *text, size_t width);

/* histogram.c. Either side may be NULL. */
void xg_report_write_histogram(const xg_report *report, const char *key, const xg_histogram *base,
                               const xg_histogram *head);

/* calls.c: the flame graph and the tails, or why there are none. */
void xg_report_write_calls(xg_report *report);

/* waits.c */

/* All waits, as far as the inputs know them. */
void xg_report_write_waits(xg_report *report);
void xg_report_write_wait(xg_report *report, const xg_wait_log *log, const xg_wait_row *row);

/* source.c */

/* A function's place and link, and its lines if the user asked for them. */
void xg_report_write_source(xg_report *report, const xg_profile *profile,
                            const xg_function *function, bool cited);
/* The lines of an edge's calls. */
void xg_report_write_call_lines(const xg_report *report, const xg_profile *profile,
                                const xg_edge *edge);

#endif

/* The first step in reading Chrome's trace-event JSON: its B, E and X events, sorted by time. */
#ifndef XG_READ_CHROME_MARKS_H
#define XG_READ_CHROME_MARKS_H

#include "support/containers/sorter.h"
#include "support/input.h"

/* The end of a call that the trace does not see end. */
#define XG_NEVER INT64_MAX

typedef struct {
  int64_t start, end; /* in ticks; only X has an end */
  uint64_t position;  /* among the file's events */
  uint32_t process, thread;
  uint32_t subject; /* B and X: an index into functions. E: into names, or 0 if it has none */
  char phase;
} xg_chrome_mark;

typedef struct {
  uint32_t name; /* index into names */
  uint32_t id;   /* the XRay function id that the file gives, or 0 */
} xg_chrome_function;

typedef struct {
  xg_sorter *marks;
  GPtrArray *names;  /* from index 1 */
  GArray *functions; /* of xg_chrome_function, from index 1 */
  uint64_t ticks_per_second;
  int64_t earliest;    /* at most 0 */
  bool has_spans;      /* X events */
  bool children_first; /* X events were written as they ended */
  bool cut;            /* the file ends where it must not */
} xg_chrome_marks;

bool xg_chrome_claims(const xg_input *input);
/* Clear the result even after an error. */
xg_error *xg_chrome_marks_read(xg_input *input, xg_chrome_marks *result);
void xg_chrome_marks_clear(xg_chrome_marks *result);

#endif

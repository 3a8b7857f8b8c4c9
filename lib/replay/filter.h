/* Choosing which calls count. docs/reading-the-graph.md gives the meanings. */
#ifndef XG_REPLAY_FILTER_H
#define XG_REPLAY_FILTER_H

#include "replay/observer.h"

/* Zeroed keeps everything. Patterns match full names. */
typedef struct {
  GRegex *focus;   /* keep only time spent with a match on the stack */
  GRegex *ignore;  /* drop time spent with a match on the stack */
  GRegex *hide;    /* take matches off the stack; their self time goes to the caller */
  GArray *threads; /* of uint32_t: keep only these thread ids */
  uint32_t depth;  /* hide the frames above this many; 0 for no limit */
  bool timed;      /* calls that cross `from` or `to` are open; those outside are dropped */
  double from, to; /* seconds since the trace's first record */
} xg_filter;

bool xg_filter_is_active(const xg_filter *filter);

#endif

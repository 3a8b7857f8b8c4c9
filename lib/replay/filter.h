/* Choosing which calls count. docs/reading-the-graph.md gives the meanings. */
#ifndef XG_REPLAY_FILTER_H
#define XG_REPLAY_FILTER_H

#include "replay/observer.h"
#include "support/notes.h"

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

/* What the filter makes of a function, or of a frame. */
enum { XG_FOCUSED = 1, XG_IGNORED = 2, XG_HIDDEN = 4 };

/* The marks that the filter has a pattern for, and those that a name gets. */
unsigned xg_filter_patterns(const xg_filter *filter);
unsigned xg_filter_marks(const xg_filter *filter, const char *name);

static inline unsigned xg_filter_root_marks(const xg_filter *filter) {
  return filter->focus ? 0 : XG_FOCUSED;
}

/* From the marks of its function and its caller, and the number of frames shown beneath it. */
static inline unsigned xg_filter_frame_marks(const xg_filter *filter, unsigned own, unsigned caller,
                                             uint32_t shown_depth) {
  bool too_deep = filter->depth && shown_depth == filter->depth;
  return own | (caller & (XG_FOCUSED | XG_IGNORED)) | (too_deep ? XG_HIDDEN : 0);
}

/* Whether the self time of a frame with these marks is kept. */
static inline bool xg_marks_count(unsigned marks) {
  return (marks & (XG_FOCUSED | XG_IGNORED)) == XG_FOCUSED;
}

/* Notes each pattern whose mark is not in `matched`, with the nearest of `names`. */
void xg_filter_note_unmatched(const xg_filter *filter, unsigned matched, const GPtrArray *names,
                              xg_notes *notes);
void xg_filter_note_empty(xg_notes *notes);

#endif

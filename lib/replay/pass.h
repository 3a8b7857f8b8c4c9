/* One pass over traces: their events are matched into batches of calls, which go through the
 * transforms and then to every reducer. */
#ifndef XG_REPLAY_PASS_H
#define XG_REPLAY_PASS_H

#include "replay/events.h"
#include "replay/label_rows.h"
#include "replay/match/registry.h"
#include "replay/transform/filter.h"
#include "support/progress.h"

/* NULL for an id without a name. */
typedef struct {
  const char *(*name)(void *context, uint32_t id);
  void *context;
} xg_namer;

/* Traces in which an id means the same function, and a tick the same time. */
typedef struct {
  xg_trace *const *traces;
  size_t trace_count;
  unsigned jobs; /* at least 1 */
  const xg_filter *filter;
  xg_namer namer;
  xg_progress progress;
  bool raw;           /* take nothing out, and repair nothing */
  bool in_file_order; /* batches keep the order among threads too, which is slower */
  xg_clock clock;
  const xg_index *jumps;        /* see xg_match_rules */
  xg_inliner inliner;           /* likewise */
  const xg_label_rows *rows;    /* for --by-label, or NULL */
  xg_label_rows *surveyed_rows; /* NULL, but in the pass that chooses those */
} xg_replay;

typedef struct xg_pass xg_pass;

/* With `earlier`, a profile of the same replay, calls carry its function indexes. */
xg_error *xg_pass_create(const xg_replay *replay, const xg_profile *earlier, xg_pass **out);
void xg_pass_free(xg_pass *pass);
xg_error *xg_pass_run(xg_pass *pass, const xg_reducer *reducers, size_t count);

xg_registry *xg_pass_registry(const xg_pass *pass);
/* Of all the traces, until xg_pass_describe hands it over. */
const xg_recording *xg_pass_recording(const xg_pass *pass);
bool xg_pass_has_spans(const xg_pass *pass);
/* Tells a finished profile what matching and the filter found. */
void xg_pass_describe(xg_pass *pass, xg_profile *profile);

/* A whole later pass. */
xg_error *xg_replay_again(const xg_replay *replay, const xg_profile *profile,
                          const xg_reducer *reducers, size_t count);

/* Shows the events as they were read, in order, without stacks or filters. */
typedef xg_error *xg_piece_visitor(void *context, const xg_piece *piece);
xg_error *xg_replay_events(const xg_replay *replay, xg_piece_visitor *visit, void *context);

#endif

/* Joins what counts and samples tell to the profile of the timed calls.
 *
 * Counts and samples travel in the batch as empty waits, so they have a stack and pass the
 * filter. A timed call's self time holds its counted callees' throughout. Only sums are
 * corrected, here at the end, since one sample can outweigh the call that it fell in. */
#ifndef XG_ANALYZE_COUNTED_APPLY_H
#define XG_ANALYZE_COUNTED_APPLY_H

#include "analyze/counted/scales.h"
#include "analyze/counted/sums.h"
#include "analyze/graph/edges.h"
#include "replay/label_rows.h"

/* Before xg_edges_summarize: makes sure that the profile will have every edge. */
xg_error *xg_counted_announce(xg_counted_sums *sums, xg_edges *edges);
/* After it. Without `scales`, samples stand as they are. `recording` is that of the traces. */
void xg_counted_apply(xg_counted_sums *sums, const xg_scales *scales, const xg_edges *edges,
                      const xg_recording *recording, xg_profile *profile);

/* Lists a place's line in its function, and then each inlined function there with its line. */
typedef struct {
  const xg_source_frame *(*find)(void *context, uint32_t id, int32_t offset, size_t *count);
  void *context;
  const xg_label_rows *rows; /* they have their functions' lines; or NULL */
} xg_line_finder;

/* Gives the functions their sampled lines. A line goes to the innermost function that the profile
 * has. */
void xg_counted_find_lines(const xg_counted_sums *sums, const xg_scales *scales,
                           const xg_edges *edges, xg_line_finder finder, xg_profile *profile);

/* Gives the edges of a finished profile the lines of their calls. */
void xg_find_call_lines(const xg_recording *recording, xg_line_finder finder, xg_profile *profile);

#endif

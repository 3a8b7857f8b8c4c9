/* The reducer that finds each function's longest call, so that a later pass knows it as it begins.
 */
#ifndef XG_ANALYZE_TAIL_LONGEST_H
#define XG_ANALYZE_TAIL_LONGEST_H

#include "replay/reducer.h"

/* Tells a call from all others in the same way on every pass. */
typedef struct {
  uint64_t start, end; /* on the trace's own clock */
  uint64_t duration;
  uint32_t input, process, thread, depth;
} xg_call_ref;

static inline xg_call_ref xg_locate_call(size_t input, const xg_strand *strand,
                                         const xg_call *call) {
  const xg_times times = xg_times_of(strand, call);
  return (xg_call_ref){times.start,     times.end,      call->duration, (uint32_t)input,
                       strand->process, strand->thread, call->depth};
}

/* Orders calls by when they began, and breaks every tie. */
int xg_compare_calls(const xg_call_ref *a, const xg_call_ref *b);

/* Of equally long calls, the earlier one comes first. */
static inline bool xg_outranks(const xg_call_ref *a, const xg_call_ref *b) {
  return a->duration != b->duration ? a->duration > b->duration : xg_compare_calls(a, b) < 0;
}

typedef struct xg_longest xg_longest;

xg_longest *xg_longest_create(unsigned workers);
void xg_longest_free(xg_longest *longest);
xg_reducer xg_longest_reducer(xg_longest *longest);
/* For a function of the batches. Its depth is 0 if no call ended. */
xg_call_ref xg_longest_call(const xg_longest *longest, uint32_t function);

#endif

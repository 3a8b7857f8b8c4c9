/* For transforms that work from callees to callers. Each call is closed once, after all its
 * callees, with what they added to its sums: in parallel if it lies within one batch, and else in
 * order. */
#ifndef XG_REPLAY_TRANSFORM_FOLD_H
#define XG_REPLAY_TRANSFORM_FOLD_H

#include "replay/reducer.h"
#include "support/containers/array.h"
#include "support/hints.h"

enum { XG_SUMS = 4 };

typedef struct {
  uint64_t of[XG_SUMS];
} xg_sums;

typedef void xg_closer(const void *context, const xg_strand *strand, xg_call *call,
                       const xg_sums *own, xg_sums *caller);

/* Zeroed is empty. One worker's. */
typedef struct {
  xg_sums *by_level; /* all zero between strands */
  size_t level_capacity;
  XG_LIST(xg_sums) spanning; /* for each strand, those that began earlier, then those that go on */
} xg_fold;

/* False if memory ran out. */
bool xg_fold_begin(xg_fold *fold, const xg_batch *batch);
/* The ordered part, once every strand has had xg_fold_strand. */
xg_error *xg_fold_spanning(xg_fold *fold, xg_carry *carry, const xg_batch *batch, xg_closer *close,
                           const void *context);
void xg_fold_clear(xg_fold *fold);

/* Always inline, so that `close` is too. */
XG_ALWAYS_INLINE void xg_fold_strand(xg_fold *fold, const xg_strand *strand, xg_closer *close,
                                     const void *context) {
  xg_sums *const by_level = fold->by_level, *const earlier =
                                                fold->spanning.items + fold->spanning.count;
  xg_sums *const going_on = earlier + strand->earlier;
  xg_call *const first = strand->calls;
  const uint32_t base = first->depth;
  fold->spanning.count += strand->earlier + strand->going_on_count;
  for (xg_call *call = first + strand->count; call-- > first;) {
    uint32_t level = call->depth - base;
    xg_sums *own = &by_level[level];
    if (XG_LIKELY(!(call->flags & (XG_BEGAN_EARLIER | XG_GOES_ON))))
      close(context, strand, call, own, own - 1);
    else
      *(call->flags & XG_BEGAN_EARLIER ? &earlier[level] : &going_on[level - 1]) = *own;
    *own = (xg_sums){0};
  }
}

#endif

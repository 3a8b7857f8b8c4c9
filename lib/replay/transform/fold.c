#include "replay/transform/fold.h"

bool xg_fold_begin(xg_fold *fold, const xg_batch *batch) {
  size_t spanning = 0;
  XG_EACH_STRAND(strand, batch) {
    spanning += strand->earlier + strand->going_on_count;
  }
  fold->spanning.count = 0;
  return XG_COVER(fold->by_level, fold->level_capacity, batch->levels) &&
         XG_ROOM_FOR(fold->spanning, spanning);
}

static void add_sums(xg_sums *sums, const xg_sums *more) {
  for (size_t i = 0; i < XG_SUMS; i++)
    sums->of[i] += more->of[i];
}

xg_error *xg_fold_spanning(xg_fold *fold, xg_carry *carry, const xg_batch *batch, xg_closer *close,
                           const void *context) {
  const xg_sums *found = fold->spanning.items;
  XG_EACH_STRAND(strand, batch) {
    xg_sums *carried = xg_carry_of(carry, strand, sizeof *carried);
    if (!carried)
      return xg_fail_memory();
    carried += strand->calls->depth;
    for (uint32_t level = strand->earlier; level-- > 0;) {
      add_sums(&carried[level], &found[level]);
      if (level)
        close(context, strand, &strand->calls[level], &carried[level], &carried[level - 1]);
    }
    found += strand->earlier;
    for (uint32_t i = 0; i < strand->going_on_count; i++)
      carried[i + 1] = *found++;
  }
  return NULL;
}

void xg_fold_clear(xg_fold *fold) {
  g_free(fold->by_level);
  g_free(fold->spanning.items);
}

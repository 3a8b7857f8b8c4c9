/* What the two halves of pairing share: the hot loop (fast_path.c), and the rest (pair.c). */
#ifndef XG_REPLAY_MATCH_PAIRING_H
#define XG_REPLAY_MATCH_PAIRING_H

#include "replay/match/builder.h"

typedef struct {
  xg_batch_builder *builder;
  const xg_match_rules *rules;
  xg_registry *registry;
  xg_pending_frame *floor, *top; /* `floor` stands for the frame beneath the group */
  xg_call *first, *next;
  const xg_event *first_event; /* of the group, in the current stretch */
  uint64_t time;               /* see xg_group */
  bool has_time;
  uint32_t height, flags;
  bool jumps, marked;
  bool after_loose_jump; /* a tail exit may be pending, so the next event goes to the join */
} xg_pairing;

static inline uint32_t xg_top_depth(const xg_pairing *job) {
  return (uint32_t)(job->top - job->floor);
}

/* Pairs ordinary entries and exits. Returns the first other event, or `end`, which must be
 * writable. */
const xg_event *xg_pair_fast(xg_pairing *job, const xg_event *event, xg_event *end);
/* Begins the call of an entry that xg_pair_fast did not take, and returns it. */
xg_call *xg_pair_entry(xg_pairing *job, const xg_event *entry, uint32_t function);
/* Fills in the ids and chains of the frames that have not ended, for the join. */
void xg_hand_over_frames(const xg_pairing *job);

#endif

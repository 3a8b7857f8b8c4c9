/* What the two halves of pairing share: the hot loop (plain_events.c), and the rest (pair.c). */
#ifndef XG_REPLAY_MATCH_PAIRING_H
#define XG_REPLAY_MATCH_PAIRING_H

#include "replay/match/draft.h"

typedef struct {
  xg_draft *draft;
  const xg_insight *insight;
  xg_registry *registry;
  xg_draft_frame *floor, *top; /* the floor stands for the frame beneath the group */
  xg_call *first, *next;
  const xg_event *first_event; /* of the group, in the current stretch */
  const xg_event *last_timed;  /* of the group, before that */
  uint32_t height, flags;
  bool jumps, marked;
  bool after_loose_jump; /* may be, so the next event is for the join to judge */
} xg_pairing;

static inline uint32_t xg_top_depth(const xg_pairing *job) {
  return (uint32_t)(job->top - job->floor);
}

/* Takes plain entries and exits, and returns the first other event, or `end`, which must exist. */
const xg_event *xg_pair_plain_events(xg_pairing *job, const xg_event *event, xg_event *end);
/* For an entry that it left. Returns the call. */
xg_call *xg_pair_entry(xg_pairing *job, const xg_event *entry, uint32_t function);
/* Completes the frames that have not ended, which the join takes over. */
void xg_hand_over_frames(const xg_pairing *job);

#endif

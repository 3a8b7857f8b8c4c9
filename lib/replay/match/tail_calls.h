/* The rule for chains of tail calls, which pairing and the join both apply.
 *
 * A tail exit says that a function jumped, but not where to. If the next event enters its target,
 * the frame stays on the stack beneath the target's, and ends when that does. Such frames form a
 * chain. Otherwise it jumped into untraced code, and the whole chain ends at the tail exit. */
#ifndef XG_REPLAY_MATCH_TAIL_CALLS_H
#define XG_REPLAY_MATCH_TAIL_CALLS_H

#include "replay/events.h"
#include "replay/match/rules.h"
#include "support/hints.h"

typedef enum {
  XG_CHAIN_ENDS,
  XG_CHAIN_GROWS,
  XG_CHAIN_MAY_GROW, /* the function jumps through a pointer, so the entry is taken for its target
                      */
  XG_CHAIN_IS_FULL,  /* the top frame ends at its tail exit, and the target replaces it */
} xg_chain_step;

enum { XG_JUMP_CACHE_BITS = 11 };

/* One call in seven ends in a jump, which is too many to search the binary's jumps for each. Zeroed
 * is empty. */
typedef struct {
  struct xg_cached_jump {
    uint64_t pair;
    xg_chain_step step;
  } slots[1 << XG_JUMP_CACHE_BITS];
} xg_jump_cache;

/* If not, a tail exit is just an exit. */
static inline bool xg_follows_jumps(const xg_match_rules *rules) {
  return rules->marked || rules->jumps;
}

static inline xg_chain_step xg_look_up_jump(const xg_index *jumps, xg_jump_cache *cache,
                                            uint32_t from, uint32_t to) {
  const uint64_t pair = xg_pair(from, to);
  struct xg_cached_jump *slot = &cache->slots[xg_hash_to_bits(pair, XG_JUMP_CACHE_BITS)];
  if (XG_UNLIKELY(slot->pair != pair)) {
    slot->pair = pair;
    slot->step = xg_index_find(jumps, pair)               ? XG_CHAIN_GROWS
                 : xg_index_find(jumps, xg_pair(from, 0)) ? XG_CHAIN_MAY_GROW
                                                          : XG_CHAIN_ENDS;
  }
  return slot->step;
}

/* `next` is the entry or exit after the tail exit, and `chain` how many frames beneath the top one
 * have jumped. Our recorder gives a target the very time of its tail exit, and nothing else. */
XG_ALWAYS_INLINE xg_chain_step xg_judge_jump(const xg_match_rules *rules, xg_jump_cache *cache,
                                             const xg_event *tail_exit, const xg_event *next,
                                             uint32_t chain) {
  if (next->kind != XG_ENTER && next->kind != XG_ENTER_WITH_ARGUMENT)
    return XG_CHAIN_ENDS;
  xg_chain_step step = XG_CHAIN_ENDS;
  if (rules->marked)
    step = next->time == tail_exit->time ? XG_CHAIN_GROWS : XG_CHAIN_ENDS;
  else if (rules->jumps && next->time >= tail_exit->time)
    step = xg_look_up_jump(rules->jumps, cache, tail_exit->id, next->id);
  return step != XG_CHAIN_ENDS && XG_UNLIKELY(chain == XG_LONGEST_CHAIN) ? XG_CHAIN_IS_FULL : step;
}

/* The flags of the call that the entry begins. */
static inline uint32_t xg_target_flags(xg_chain_step step) {
  return step == XG_CHAIN_MAY_GROW || step == XG_CHAIN_IS_FULL ? XG_GUESSED_CALLER : 0;
}

#endif

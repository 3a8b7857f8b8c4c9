/* Turns the calls, waits and details beneath an explained call into tallies. */
#ifndef XG_ANALYZE_TAIL_TALLY_H
#define XG_ANALYZE_TAIL_TALLY_H

#include "analyze/tail/sums.h"

typedef struct {
  const xg_profile *profile;
  xg_index edge_numbers; /* by caller and callee, from 1 */
  bool has_libraries;
} xg_tallier;

/* False if memory ran out. Clear it even then. */
bool xg_tallier_init(xg_tallier *tallier, const xg_profile *profile);
void xg_tallier_clear(xg_tallier *tallier);
/* Every key and every payer is below this. */
uint32_t xg_key_count(const xg_tallier *tallier);
uint32_t xg_payer_of(const xg_tallier *tallier, uint32_t callers_payer, uint32_t function);

/* Needs room for one tally. False if the profile lacks the edge. */
static inline bool xg_tally_call(const xg_tallier *tallier, xg_tallies *tallies,
                                 const xg_call *call, uint32_t payer, uint32_t callers_payer) {
  const uint32_t functions = (uint32_t)tallier->profile->function_count;
  if (XG_UNLIKELY(payer >= functions && payer == callers_payer)) { /* within the library */
    tallies->items[tallies->count++] = (xg_tally){payer - functions, 0, call->self, 0};
    return true;
  }
  const uint32_t number =
      xg_index_find(&tallier->edge_numbers, xg_pair(call->caller, call->function));
  tallies->items[tallies->count] =
      (xg_tally){number - 1, !(call->flags & XG_ENCLOSING), call->self, call->duration};
  tallies->count += number != 0;
  return number;
}

/* For a wait or a detail. It leaves room for `spare` more tallies, and fails only for memory. */
bool xg_tally_wait(const xg_tallier *tallier, xg_scopes *scopes, const xg_batch *batch,
                   const xg_call *wait, uint32_t payer, size_t spare);

#endif

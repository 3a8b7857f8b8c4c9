/* A library's time is charged to the program's call that led into it. So a tally of time is of a
 * payer: a function of the program's own, or, numbered after all functions, an edge into a library.
 */
#ifndef XG_ANALYZE_TAIL_PAYERS_H
#define XG_ANALYZE_TAIL_PAYERS_H

#include "profile/profile.h"

/* NULL if the payer is a function. */
static inline const xg_edge *xg_paying_edge(const xg_profile *profile, uint32_t payer) {
  return payer < profile->function_count ? NULL : &profile->edges[payer - profile->function_count];
}

/* The payer for the calls along an edge that a function of the program's own makes. */
static inline uint32_t xg_payer_along(const xg_profile *profile, uint32_t edge) {
  const xg_edge *along = &profile->edges[edge];
  return profile->functions[along->callee].library && along->caller != XG_ROOT
             ? (uint32_t)profile->function_count + edge
             : along->callee;
}

#endif

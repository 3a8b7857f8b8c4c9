/* Functions that the compiler numbers: lambdas, closures, members of anonymous types, OpenMP
 * regions, and templates over any of those. Adding one changes the numbers of those after it. */
#ifndef XG_PROFILE_NUMBERED_H
#define XG_PROFILE_NUMBERED_H

#include "profile/profile.h"

typedef struct xg_numbering xg_numbering;

/* For runs of two builds, of which the first `base_count` are of one. */
xg_numbering *xg_numbering_create(const xg_profile *const *profiles, size_t base_count,
                                  size_t count);
void xg_numbering_free(xg_numbering *numbering);

/* The name without its numbers, or NULL if it is of no such function. */
const char *xg_numbered_stem(xg_numbering *numbering, const char *name);

typedef struct {
  const xg_function *function;
  uint32_t profile;
  uint32_t number; /* the result, from 0: those that share one are the same function */
} xg_numbered;

/* For functions of one stem, in order of profile and id. Returns how many distinct ones there are,
 * or 0 if they are too many to tell. */
uint32_t xg_match_numbered(xg_numbering *numbering, xg_numbered *members, size_t count);

#endif

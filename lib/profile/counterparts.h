/* Finding the same function in several profiles, whose ids need not agree. */
#ifndef XG_PROFILE_COUNTERPARTS_H
#define XG_PROFILE_COUNTERPARTS_H

#include "profile/profile.h"

typedef enum {
  /* The same name, and not in source files of different names. */
  XG_MATCH_EXACT,
  /* A function may also move to another file, or get another suffix such as .llvm.123. */
  XG_MATCH_ACROSS_BUILDS,
} xg_match_rule;

/* Numbers the distinct functions in order of name; the root is 0. No two functions of one profile
 * get the same number. */
typedef struct {
  uint32_t **numbers; /* [profile][function index], NULL-terminated */
  uint32_t count;     /* with the root */
} xg_matching;

xg_matching xg_match_functions(const xg_profile *const *profiles, size_t count, xg_match_rule rule);
/* Across builds, for runs of two: the first `base_count` are of one. Functions that the compiler
 * numbers, such as lambdas, are then matched by what they are like. */
xg_matching xg_match_two_builds(const xg_profile *const *profiles, size_t base_count, size_t count);
void xg_matching_clear(xg_matching *matching);

#endif

/* Folds functions into their callers, in a profile that has edges but not the single calls.
 *
 * What a hidden function took when a shown one called it is exact. What it called in turn is shared
 * among its callers by the time that they spent in it. */
#ifndef XG_PROFILE_HIDE_H
#define XG_PROFILE_HIDE_H

#include "profile/profile.h"

/* A part of a function's self time that came from a hidden one. */
typedef struct {
  uint32_t function; /* index in the profile as it is afterwards */
  const char *from;  /* the name, which the profile keeps */
  double ticks;
} xg_charge;

/* `hidden` is by function, and loses those that no shown function calls. Appends to `charges`,
 * unless it is NULL. The profile must have no stacks. */
xg_error *xg_profile_hide(xg_profile *profile, bool *hidden, GArray *charges);

#endif

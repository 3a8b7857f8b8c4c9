/* Applies a filter to an input that has stacks but no single calls. */
#ifndef XG_REPLAY_STACK_SIEVE_H
#define XG_REPLAY_STACK_SIEVE_H

#include "profile/profile.h"
#include "replay/filter.h"

/* Remakes a finished, named profile from the stacks that the patterns and the depth leave, and
 * notes what matched nothing. */
xg_error *xg_sieve_stacks(const xg_filter *filter, xg_profile *profile);

#endif

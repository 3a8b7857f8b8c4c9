/* Turns what the collectors hold into a profile's functions, edges and statistics. */
#ifndef XG_REPLAY_SUMMARIZE_H
#define XG_REPLAY_SUMMARIZE_H

#include "replay/collection.h"

/* `profile` has its percentiles set, and any stacks, whose functions are indexes in `registry`. */
xg_error *xg_summarize(const xg_collected *collected, unsigned jobs, const xg_registry *registry,
                       xg_profile *profile);

#endif

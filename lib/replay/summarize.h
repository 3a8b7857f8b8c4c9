/* Turns what the collectors hold into a profile's functions, edges and statistics. */
#ifndef XG_REPLAY_SUMMARIZE_H
#define XG_REPLAY_SUMMARIZE_H

#include "replay/collector.h"

/* `profile` has its percentiles set, and any stacks, whose functions are indexes in `registry`.
 * There is one collector for each thread to use. */
xg_error *xg_summarize(xg_collector *const *collectors, unsigned count, const xg_registry *registry,
                       xg_profile *profile);

#endif

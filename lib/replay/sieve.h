/* Applies a filter. It observes one matcher and passes the calls that it keeps to another, so self
 * time and recursion follow from the filtered stacks. */
#ifndef XG_REPLAY_SIEVE_H
#define XG_REPLAY_SIEVE_H

#include "replay/filter.h"
#include "replay/matcher.h"

/* NULL for an id without a name. */
typedef struct {
  const char *(*name)(void *context, uint32_t id);
  void *context;
} xg_namer;

typedef struct xg_sieve xg_sieve;

xg_sieve *xg_sieve_create(const xg_filter *filter, xg_namer namer, xg_matcher *output);
void xg_sieve_free(xg_sieve *sieve);
xg_observer xg_sieve_observer(xg_sieve *sieve);
/* Before each input, whose clock decides the span. */
void xg_sieve_start_input(xg_sieve *sieve, uint64_t origin, uint64_t ticks_per_second);
/* Notes each part of the filter that matched nothing, with what might have. */
void xg_sieve_report(const xg_sieve *sieve, xg_profile *profile);

#endif

/* The transform that chooses which calls count. docs/why-slow.md gives the meanings. */
#ifndef XG_REPLAY_TRANSFORM_FILTER_H
#define XG_REPLAY_TRANSFORM_FILTER_H

#include "profile/profile.h"
#include "replay/reducer.h"
#include "support/text/pattern.h"

/* Zeroed keeps everything. Patterns match full names. */
typedef struct {
  xg_pattern *focus;  /* keep only time spent with a match on the stack */
  xg_pattern *ignore; /* drop time spent with a match on the stack */
  xg_pattern *hide;   /* take matches off the stack; their self time goes to the caller */
  GArray *threads;    /* of uint32_t: keep only these thread ids */
  uint32_t depth;     /* hide the frames above this many; 0 for no limit */
  bool timed;         /* calls that cross `from` or `to` are open; those outside are dropped */
  double from, to;    /* seconds since the trace's first record */
} xg_filter;

bool xg_filter_is_active(const xg_filter *filter);
/* The tick that lies so many seconds after another, or else the last there is. */
uint64_t xg_time_after(uint64_t origin, double seconds, uint64_t ticks_per_second);

/* Gives the name of a function of the batches, which the caller frees; `*made_up` tells that it is
 * only an id. Called by one thread at a time. */
typedef struct {
  char *(*name)(void *context, uint32_t function, bool *made_up);
  void *context;
} xg_function_namer;

/* A filter at work. */
typedef struct xg_filtering xg_filtering;

xg_filtering *xg_filtering_create(const xg_filter *filter, xg_function_namer namer,
                                  unsigned workers);
void xg_filtering_free(xg_filtering *filtering);
/* Before each input, whose clock decides the span. */
void xg_filtering_set_clock(xg_filtering *filtering, uint64_t origin, uint64_t ticks_per_second);
xg_reducer xg_filtering_steps(xg_filtering *filtering);
/* How many threads had a call left. */
uint64_t xg_filtering_threads(const xg_filtering *filtering);
/* Notes each part of the filter that matched nothing, with what might have. */
void xg_filtering_report(xg_filtering *filtering, bool any_left, xg_profile *profile);

/* Applies a filter to an input that has stacks but no single calls: remakes its finished, named
 * profile from the stacks that are left. */
xg_error *xg_filter_stacks(const xg_filter *filter, xg_profile *profile);

#endif

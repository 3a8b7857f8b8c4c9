#ifndef XG_REPLAY_PROGRESS_H
#define XG_REPLAY_PROGRESS_H

#include <stdatomic.h>

/* Told how far a pass over a trace has come, from 0 to 1, by one thread at a time. Every pass ends
 * with 1, even a failed one. */
typedef struct {
  void (*report)(void *context, const char *trace_name, double fraction);
  void *context;
  /* If set, the time spent in ordered stages is added to it. */
  atomic_uint_fast64_t *ordered_nanoseconds;
} xg_progress;

#endif

#ifndef XG_REPLAY_PROGRESS_H
#define XG_REPLAY_PROGRESS_H

/* Told how far a pass over a trace has come, from 0 to 1, by one thread at a time. Every pass ends
 * with 1, even a failed one. */
typedef struct {
  void (*report)(void *context, const char *trace_name, double fraction);
  void *context;
} xg_progress;

#endif

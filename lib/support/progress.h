#ifndef XG_SUPPORT_PROGRESS_H
#define XG_SUPPORT_PROGRESS_H

#include <stdatomic.h>

/* Told how far the work on an input has come, from 0 to 1, by one thread at a time. All work ends
 * with 1, even if it fails. */
typedef struct {
  void (*report)(void *context, const char *name, double fraction);
  void *context;
  /* If set, the time spent in ordered stages is added to it. */
  atomic_uint_fast64_t *ordered_nanoseconds;
} xg_progress;

static inline void xg_report_progress(const xg_progress *progress, const char *name,
                                      double fraction) {
  if (progress->report)
    progress->report(progress->context, name, fraction);
}

#endif

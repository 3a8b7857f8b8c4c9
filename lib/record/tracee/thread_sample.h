/* What the kernel says of a thread. One that is killed cannot tell how it spent its last moments.
 */
#ifndef XG_RECORD_TRACEE_THREAD_SAMPLE_H
#define XG_RECORD_TRACEE_THREAD_SAMPLE_H

#include "record/sample/observation.h"
#include "record/tracee/process.h"

typedef struct {
  uint64_t time; /* in ticks; 0 if nothing is known */
  xg_thread_usage usage;
  bool asleep;
  uint64_t seen_gone; /* the tick at which the thread was first missed, or 0 */
} xg_thread_sample;

/* Keeps the last sample if the thread is gone, or /proc does not tell. */
void xg_sample_thread(const xg_process *process, uint32_t tid, xg_thread_sample *sample);
/* The nanoseconds for which it has stood in line for a processor. False if it is gone. */
bool xg_read_delay(const xg_process *process, uint32_t tid, uint64_t *nanoseconds);
/* NULL if it is gone. Free it with g_free. */
char *xg_read_thread_name(const xg_process *process, uint32_t tid);
/* False if it runs, or we may not look. */
bool xg_poll_sleeper(const xg_process *process, uint32_t tid, xg_observation *seen);

#endif

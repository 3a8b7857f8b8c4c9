/* What the kernel says of a thread. One that is killed cannot tell how it spent its last moments.
 */
#ifndef XG_RECORD_STREAM_THREAD_SAMPLE_H
#define XG_RECORD_STREAM_THREAD_SAMPLE_H

#include "runtime/protocol.h"

#include <stdbool.h>

typedef struct {
  uint64_t time; /* in ticks; 0 if nothing is known */
  xg_reading reading;
  bool asleep;
  uint64_t seen_gone; /* the tick at which the thread was first missed, or 0 */
} xg_thread_sample;

/* Keeps the last sample if the thread is gone, or /proc does not tell. */
void xg_sample_thread(uint32_t pid, uint32_t tid, xg_thread_sample *sample);

#endif

/* Turns what a traced thread stored into FDR buffers.
 *
 * An event has the place of its function's return address. So the scribe, which keeps each thread's
 * stack, knows which frames an exception has left and which entry is a tail call's target. */
#ifndef XG_RECORD_STREAM_SCRIBE_H
#define XG_RECORD_STREAM_SCRIBE_H

#include "record/code/unwind.h"
#include "record/stream/fdr_writer.h"
#include "record/stream/functions.h"
#include "record/stream/thread_sample.h"

/* A finished FDR buffer. */
typedef struct {
  uint64_t thread,
      sequence; /* the first is never used twice; the second counts its buffers from 1 */
  xg_buffer_head head;
  const uint32_t *stack; /* the ids of the open frames before its first record */
  size_t depth;
  const uint8_t *bytes;
  size_t size;
  uint64_t first_ticks,
      last_ticks; /* of its records; the first is 0 if it has only waits or an end */
} xg_buffer;

enum { XG_KEPT_TRIALS = 255 };

/* What all threads of a program share. Set the first part, and zero the rest. */
typedef struct {
  xg_functions *functions;
  void (*deliver)(void *context, const xg_buffer *buffer);
  GArray *(*unwind)(void *context, const GByteArray *copy);
  void *context;
  double ticks_per_second;
  uint64_t min_ticks, max_depth;
  bool keeps_stacks; /* for each buffer */
  bool times_calls;  /* for a budget */
  bool listening;
  uint32_t generation;  /* if not 0, a thread's events count from its stack of this generation on */
  uint64_t watch_ticks; /* a watched call that takes longer is a trigger */

  uint64_t calls, kept_calls;
  uint64_t running, detours; /* the ticks that threads ran, hooks included, and those of detours */
  uint64_t triggers;
  uint64_t delivered; /* bytes */
  uint64_t call_cost;
  uint32_t trials[XG_KEPT_TRIALS];
  uint64_t trial_count, threads;
  uint64_t now, order;
  uint64_t stop_time; /* when xgraph_fdr_stop was called, or 0 */
  GHashTable *forks;  /* arrays of xg_inherited, by number */
  xg_fdr_writer out;
  GArray *stack; /* before `out` began */
} xg_script;

typedef struct xg_scribe xg_scribe;

xg_scribe *xg_scribe_create(xg_script *script, uint32_t pid, uint32_t tid);
void xg_scribe_free(xg_scribe *scribe);

/* One scribe at a time: any number of xg_scribe_take, then xg_scribe_pause.
 *
 * Returns how many events it took, which is fewer if it `may_wait` for another thread's. */
size_t xg_scribe_take(xg_scribe *scribe, const xg_raw_event *events, size_t count, bool may_wait);
void xg_scribe_pause(xg_scribe *scribe);

/* Whether the thread has been silent for so long, inside calls, that a sample is due. */
bool xg_scribe_wants_sample(const xg_scribe *scribe, uint64_t now);
/* Asks the kernel about the thread, whose ids must mean to us what they mean to it. */
void xg_scribe_sample(xg_scribe *scribe);

/* What is known of a thread's end. Each is 0 if it is not. */
typedef struct {
  uint64_t seen_alive, seen_gone;           /* its process, in ticks */
  uint64_t exit_time, exit_cpu_nanoseconds; /* see xg_slot */
} xg_known_end;

/* Ends the thread in the log. Its open calls last until then. */
void xg_scribe_end(xg_scribe *scribe, xg_known_end end);
/* For a snapshot, while the thread goes on. The first writes the entries that it needs. The second
 * makes a buffer that ends the thread without delivering it, which lasts until any scribe is used
 * again, and is false if no call is open. */
void xg_scribe_prepare_cut(xg_scribe *scribe, xg_known_end end);
bool xg_scribe_cut(xg_scribe *scribe, xg_known_end end, xg_buffer *buffer);

/* What `delivered` was when its oldest open watched call began, or UINT64_MAX. */
uint64_t xg_scribe_watched_since(const xg_scribe *scribe);

void xg_script_clear(xg_script *script);

#endif

/* What the logs of all threads of a program share. */
#ifndef XG_RECORD_COLLECT_COLLECTOR_H
#define XG_RECORD_COLLECT_COLLECTOR_H

#include "record/collect/arena.h"
#include "record/collect/counting/paths.h"
#include "record/collect/counting/site_totals.h"
#include "record/collect/open_stack.h"
#include "record/collect/probes/probes.h"
#include "record/output/fdr_writer.h"
#include "record/policy/calibration.h"
#include "record/tracee/unwind.h"

/* A finished FDR buffer of one thread. */
typedef struct {
  uint64_t thread;   /* never used twice */
  uint64_t sequence; /* counts the thread's buffers from 1 */
  xg_buffer_head head;
  xg_open_stack *stack; /* before its first record, if the collector keeps stacks */
  const uint8_t *bytes;
  size_t size;
  uint64_t first_ticks; /* of its first record; 0 if it has only waits or an end */
  uint64_t last_ticks;
  bool has_calls; /* an entry or an exit */
} xg_buffer;

/* Set the first part, and zero the rest. */
typedef struct {
  xg_functions *functions;
  void (*deliver)(void *context, const xg_buffer *buffer);
  GArray *(*unwind)(void *context, const GByteArray *copy);     /* as xg_unwind */
  bool (*returns_from_signal)(void *context, uint64_t address); /* may be NULL */
  /* As xg_walk_stack. May be NULL. */
  size_t (*walk)(void *context, const xg_sampled_stack *stack, const uint32_t *top_sp,
                 xg_walked_frame *frames, size_t most);
  char *(*name_data)(void *context, uint64_t address); /* as xg_name_data; may be NULL */
  void *context;
  double ticks_per_second;
  uint64_t min_ticks, max_depth;
  uint64_t most_bytes; /* to deliver, or 0 */
  bool keeps_stacks;   /* for each buffer */
  bool times_calls;    /* for the policy */
  bool sees_calls;     /* the C library's system calls go through the runtime */
  bool listening;
  uint32_t generation;  /* if not 0, a thread's events count from its stack of this generation on */
  uint64_t watch_ticks; /* a watched call that takes longer is a trigger */

  xg_arena_file *arena;       /* which has the counters; the drain sets it */
  uint64_t calls, kept_calls; /* timed ones */
  uint64_t counted_calls, counted_frames;
  uint64_t counting_time,
      sampled_calls;      /* the samples in counting code, and the calls of their threads */
  uint64_t signal_return; /* the last address that was found to be one */
  bool policy_is_due;
  uint64_t running;    /* the ticks that threads ran, hooks included */
  uint64_t slow_paths; /* the ticks that they spent in the runtime's slow path */
  uint64_t triggers;
  uint64_t delivered;       /* bytes */
  uint64_t reserved_events; /* typed events of the program that have the type of a mark of ours */
  xg_calibration calibration;
  uint64_t threads, now, order;
  uint64_t stop_time; /* when xgraph_fdr_stop was called, or 0 */
  bool full;          /* it has reached `most_bytes`, and heeds no more events */
  GHashTable *forks;  /* arrays of xg_inherited, by number */
  xg_paths paths;
  xg_keyed site_tallies; /* of xg_site_tally, in this generation */
  xg_probes probes;
  GArray *recorder_code; /* of xg_address_range: the runtime and the stubs; or NULL */
  GHashTable *addresses; /* the names of those that were waited on; or NULL */
  xg_index sampled;      /* see xg_names_source */
  unsigned unsampled;    /* a bit for each xg_unsampled of a thread that has counted calls */
  GHashTable *lanes;     /* the xg_lanes of each process, by its id; or NULL */
  unsigned lane_users;   /* how many processes have used theirs */
  uint64_t horizon;      /* all threads of such processes have been collected up to this tick */
  struct xg_thread_log *writer; /* whose `out` is, or NULL */
  xg_fdr_writer out;
  xg_open_stack *stack; /* before `out` began */
} xg_collector;

static inline uint64_t xg_first_slow_ticks(const xg_collector *collector) {
  return (uint64_t)(collector->ticks_per_second * 1e-3);
}

/* In ticks. */
double xg_counted_call_cost(const xg_collector *collector);
void xg_collector_clear(xg_collector *collector);

#endif

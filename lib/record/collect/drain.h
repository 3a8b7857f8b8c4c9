/* Our side of a program's arena: finds its threads, empties their chunks, and notices their ends.
 */
#ifndef XG_RECORD_COLLECT_DRAIN_H
#define XG_RECORD_COLLECT_DRAIN_H

#include "record/collect/arena.h"
#include "record/collect/thread_log.h"
#include "record/sample/perf.h"

/* A process that has threads in the arena. */
typedef struct {
  xg_process state;
  uint32_t number, threads;
  GHashTable *slots; /* their indexes, by thread pointer */
} xg_drained_process;

typedef struct {
  xg_thread_log *log; /* NULL while the slot is free */
  xg_drained_process *process;
  uint64_t thread_pointer;
  uint32_t tid, serial;
  uint32_t chunk;  /* its index */
  uint32_t used;   /* of that chunk's events */
  uint32_t polled; /* how many of them there were at the last look */
  unsigned rounds_waited;
  bool gone; /* it will store no more */
} xg_drained;

typedef struct {
  xg_arena_file arena;
  xg_collector *collector;
  GArray *threads; /* of xg_drained, by slot */
  GPtrArray *processes;
  uint32_t live_threads;
  uint32_t fewest_threads;            /* since the last sweep */
  uint32_t next_process, next_thread; /* where looking at them goes on */
  bool wants_thorough;
  xg_perf_watch *watch;   /* borrowed; or NULL */
  xg_unsampled unsampled; /* for threads that do not tell otherwise */
  uint32_t next_to_ask;   /* where asking the kernel about threads goes on */
  uint64_t asked_at;
  bool lacks_switches; /* of some thread whose events counted */
} xg_drain;

/* As xg_arena_open. Close the drain even after an error. */
xg_error *xg_drain_open(xg_drain *drain, xg_collector *collector, uint32_t spare_chunks,
                        int *shared);
void xg_drain_close(xg_drain *drain);

/* `watch` may be NULL. */
void xg_drain_set_sampler(xg_drain *drain, xg_perf_watch *watch, xg_unsampled unsampled);

/* Empties full chunks, and if `thorough` the others too. Returns how many events there were. */
size_t xg_drain_round(xg_drain *drain, bool thorough);
/* Collects all that has been stored so far. */
void xg_drain_all(xg_drain *drain);
/* Finds the threads that have ended, if there may be many or a new one needs their room. */
void xg_drain_sweep(xg_drain *drain);
/* As xg_thread_log_settle_counts, for each thread. */
void xg_drain_settle_counts(xg_drain *drain, bool all);
/* Learns how each thread is doing now, and collects its events up to then. */
void xg_drain_catch_up(xg_drain *drain);
xg_known_end xg_drain_end_of(const xg_drain *drain, const xg_drained *thread);

#define XG_EACH_DRAINED(each, drain)                                                               \
  for (xg_drained * (each) = (xg_drained *)(drain)->threads->data;                                 \
       (each) && (each) < (xg_drained *)(drain)->threads->data + (drain)->threads->len; (each)++)  \
    if ((each)->log)

#endif

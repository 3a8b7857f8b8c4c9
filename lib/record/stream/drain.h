/* The memory that a program shares with us, and emptying it. */
#ifndef XG_RECORD_STREAM_DRAIN_H
#define XG_RECORD_STREAM_DRAIN_H

#include "record/stream/scribe.h"

typedef struct {
  xg_scribe *scribe; /* NULL while the slot is free */
  int32_t chunk;     /* counted from 1 */
  uint32_t taken;    /* its events */
  unsigned rounds_waited;
} xg_drained;

typedef struct {
  int fd;
  xg_arena *arena;
  xg_script *script;
  xg_drained *threads; /* by slot */
  uint32_t thread_count;
  uint32_t fewest_occupied; /* slots, since the last sweep */
  bool wants_thorough;
} xg_drain;

/* *shared is for the program. Close the drain even after an error. */
xg_error *xg_drain_open(xg_drain *drain, xg_script *script, bool budgeted, int *shared);
void xg_drain_close(xg_drain *drain);

/* Takes full chunks, and if `thorough` the others too. Returns how many events there were. */
size_t xg_drain_round(xg_drain *drain, bool thorough);
/* Takes all that has been stored so far. */
void xg_drain_all(xg_drain *drain);
/* After that, for a process that had gone before it, between those two ticks. */
void xg_drain_forget(xg_drain *drain, uint32_t process, uint64_t seen_alive, uint64_t seen_gone);
const xg_slot *xg_drain_slot(const xg_drain *drain, const xg_drained *thread);
/* What the thread's slot tells of its end. */
xg_known_end xg_drain_end_of(const xg_drain *drain, const xg_drained *thread);
/* Frees the slots of threads that ended without a word, if there may be many or one is wanted. */
void xg_drain_sweep(xg_drain *drain, bool (*is_gone)(const void *context, const xg_slot *slot),
                    const void *context);
/* Whether any process still has the memory. */
bool xg_drain_is_used(const xg_drain *drain);

#define XG_EACH_DRAINED(each, drain)                                                               \
  for (xg_drained * (each) = (drain)->threads;                                                     \
       (each) && (each) < (drain)->threads + (drain)->thread_count; (each)++)                      \
    if ((each)->scribe)

#endif

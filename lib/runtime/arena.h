/* The memory that a program and its forks share with `record`: the controls, and then
 * segments, which a process maps as it needs them. The program can write over any of it, so
 * `record` trusts none of it. */
#ifndef XG_RUNTIME_ARENA_H
#define XG_RUNTIME_ARENA_H

#include "runtime/events.h"

/* For hooks.S. */
#define XG_CHUNK_BYTES 16384
#define XG_CHUNK_USED_AT 8

#ifndef __ASSEMBLER__

#include "runtime/probes.h"

#include <stdatomic.h>

enum {
  XG_PAGE_BYTES = 4096,
  XG_CHUNK_EVENTS = XG_CHUNK_BYTES / XG_EVENT_BYTES - 1,
  XG_SEGMENT_CHUNKS = 16, /* and as many slots */
  XG_MOST_SPARE_CHUNKS = 1024,
  XG_MOST_LIVE_THREADS = 16384,
  XG_FUTEX_BUCKETS = 512,
  XG_MOST_SAMPLED_THREADS = 4096, /* by timers */
  XG_MOST_COUNTER_CHUNKS = 16384,
  XG_MOST_CHUNKS = XG_MOST_SPARE_CHUNKS + XG_MOST_LIVE_THREADS + XG_MOST_COUNTER_CHUNKS,
  XG_MOST_SEGMENTS = XG_MOST_CHUNKS / XG_SEGMENT_CHUNKS,
};

/* A link is one of these, or else a chunk's index plus 1. */
enum {
  XG_NO_LINK = 0,
  XG_SAME_CHUNK = -1, /* the thread waits for `record` to empty this chunk and clear the link */
};

/* One thread fills it. Its first fields look like an event, so that each event has one before it.
 */
typedef struct {
  uint64_t stamp;
  _Atomic uint32_t used; /* bytes, with these fields */
  _Atomic int32_t next;  /* a link, which the thread sets when it has finished this chunk */
  xg_raw_event events[XG_CHUNK_EVENTS];
} xg_chunk;

_Static_assert(sizeof(xg_chunk) == XG_CHUNK_BYTES && offsetof(xg_chunk, used) == XG_CHUNK_USED_AT &&
                   offsetof(xg_chunk, events) == XG_EVENT_BYTES,
               "hooks.S stores at the offset `used`, and reads the stamp before it");

/* A thread claims a slot and fills it in. `record` frees it once the thread is gone. */
typedef struct {
  _Atomic uint32_t process; /* its number in the arena; 0 if the slot is free */
  _Atomic int32_t first;    /* a link, which is set last */
  uint32_t pid, tid;        /* 0 if the thread may not ask */
  uint32_t pid_namespace;   /* its inode, or 0 */
  uint32_t serial;          /* counts the threads as they begin */
  uint64_t thread_pointer;  /* which no two live threads of a process share */
  /* The thread that calls exit writes these for all of its process: when that was, and how much
   * processor time this thread had used. */
  uint64_t exit_time, exit_cpu_nanoseconds;
  uint64_t exit_futex;             /* which the kernel wakes when the thread has ended; or 0 */
  _Atomic uint64_t unmarked_since; /* when a slow path began that has no mark yet, or 0 */
  _Atomic bool has_switches;       /* `record` gets the kernel's records of them */
} xg_slot;

typedef struct {
  _Atomic bool taken[XG_SEGMENT_CHUNKS]; /* a thread sets it, and `record` clears it */
  _Alignas(64) xg_slot slots[XG_SEGMENT_CHUNKS];
  _Alignas(XG_PAGE_BYTES) xg_chunk chunks[XG_SEGMENT_CHUNKS];
} xg_segment;

/* What the runtime had to go without. */
typedef enum {
  XG_MISSED_THREADS,        /* for want of room */
  XG_MISSED_HANDLER_EVENTS, /* of a signal handler that interrupted the recorder */
  XG_MISSED_CLONE_EVENTS,   /* of a child that shares its parent's thread-local storage */
  XG_MISSED_CLOCK,          /* the program forbade reading the processor's counter */
  XG_MISSED_LOADS,          /* calls of dlopen that `record` could not be told of */
  XG_MISSED_WAITS,          /* a seccomp filter forbids measuring them */
  XG_MISSED_PROGRAMS,       /* a seccomp filter keeps new ones from reaching `record` */
  XG_MISSED_RECORDER,       /* `record` stood still for too long */
  XG_MISSED_LABELS,         /* a seccomp filter forbids reading memory safely */
  XG_MISSED_KINDS
} xg_missed;

typedef struct {
  /* Written by `record`. */
  _Alignas(XG_PAGE_BYTES) uint64_t long_gap; /* ticks after which a thread may have waited */
  uint32_t spare_chunks;                     /* each live thread may add one more */
  uint32_t most_segments;
  uint32_t names_callers; /* functions may be counted, so each entry needs an XG_MARK_CALLER */
  _Atomic uint32_t wants_timers; /* each thread is to sample itself */
  _Atomic uint32_t sees_calls;   /* the C library's system calls are to be told of */
  _Atomic uint32_t generation;   /* when it changes, each thread sends its stack */
  _Atomic uint32_t swept;        /* a recent search for ended threads found none */
  _Atomic uint32_t probe_count;
  void *robust_link; /* for the kernel, which sets FUTEX_OWNER_DIED in `recorder` */
  _Atomic uint32_t recorder;

  /* Written by both. */
  _Atomic uint32_t closed; /* nothing is collected any more */
  _Atomic uint32_t sweep_wanted;
  _Atomic uint32_t live_threads, counter_chunks;
  _Alignas(64) _Atomic uint32_t rounds; /* a futex that `record` counts its rounds in */

  /* Written by the program. */
  _Alignas(64) _Atomic uint32_t waiters; /* asleep on `rounds` */
  _Atomic uint32_t processes, threads, forks;
  _Atomic uint32_t slots_used;    /* how many have ever been claimed at once */
  _Atomic uint32_t segments_used; /* the most that any process has mapped */
  _Atomic uint32_t calibrated;
  _Atomic uint32_t missed[XG_MISSED_KINDS];
  _Atomic uint32_t awaits_pipes; /* a thread has waited long for a pipe or an eventfd */
  _Alignas(64) _Atomic uint32_t next_to_try;
  _Alignas(64) _Atomic uint32_t pipe_writers; /* the threads that are writing to one */
  _Atomic uint64_t pipe_writers_since;
  _Alignas(64) _Atomic uint32_t futex_waiters[XG_FUTEX_BUCKETS]; /* by a hash of the address */

  /* Written by `record`. A program without any never touches these pages. */
  _Alignas(XG_PAGE_BYTES) xg_probe probes[XG_MOST_PROBES];
} xg_arena;

_Static_assert(sizeof(xg_arena) % XG_PAGE_BYTES == 0 && sizeof(xg_segment) % XG_PAGE_BYTES == 0,
               "each part is mapped by itself");

#endif
#endif

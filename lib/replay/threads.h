/* The call stacks of the traced threads. */
#ifndef XG_REPLAY_THREADS_H
#define XG_REPLAY_THREADS_H

#include "support/containers/index.h"
#include "support/error.h"

/* 64 bytes, which makes its depth a shift of its address. */
typedef struct {
  uint64_t start;
  uint64_t children; /* the durations of its direct callees */
  uint64_t nested;   /* those of the nearest calls of the same function above it */
  uint64_t function;
  uint32_t id;
  uint32_t previous; /* the depth of the same function further down, or 0 */

  /* Only kept when events are matched one by one. */
  uint64_t argument;
  uint64_t tag;
  bool awaits_argument, has_argument, recursed;
} xg_frame;

/* For each function, the depth of its topmost frame, or 0. It answers in one step whether an exit
 * is an orphan and whether a call is recursive. */
typedef struct {
  uint32_t *depths;
  size_t capacity;
} xg_topmost;

typedef struct {
  uint32_t index, process, id;
  xg_frame *frames; /* frames[0] is the root, and frames[depth] the top */
  size_t depth, capacity;
  xg_topmost topmost; /* always there for the current thread */
} xg_thread;

/* Zeroed is empty. */
typedef struct {
  xg_thread *threads; /* of the current input */
  size_t count, capacity;
  size_t earlier; /* threads of earlier inputs */
  xg_index by_id;
  xg_thread *current;
  xg_topmost spare; /* all zero */
} xg_threads;

/* Makes a thread, known or new, the current one. */
xg_error *xg_threads_switch(xg_threads *threads, uint32_t process, uint32_t id,
                            size_t function_count);
/* Makes room on a thread for one more frame, of any of the functions. */
xg_error *xg_thread_reserve(xg_thread *thread, size_t function_count);
/* Forgets the threads of an input, whose stacks must be empty. */
void xg_threads_next_input(xg_threads *threads);
void xg_threads_clear(xg_threads *threads);

#endif

/* The call stacks of the traced threads, between the pieces of a trace. */
#ifndef XG_REPLAY_MATCH_THREADS_H
#define XG_REPLAY_MATCH_THREADS_H

#include "replay/events.h"
#include "replay/match/durations.h"
#include "support/containers/array.h"

typedef struct {
  uint64_t start;
  xg_spent spent;
  xg_call_data *data; /* owned, with its label; or NULL */
  uint32_t function, id;
  uint32_t previous; /* the depth of the same function further down, or 0 */
  uint32_t chain;    /* how many frames just beneath it have jumped, and end with it */
  uint32_t call;     /* its index among the calls of the batch that it began in */
  uint16_t flags;    /* those of its call */
  bool awaits_argument;
  bool first_at_depth; /* no frame was as deep before it */
} xg_frame;

/* For each function, the depth of its topmost frame, or 0. It answers in one step whether an exit
 * is an orphan. */
typedef struct {
  uint32_t *depths;
  size_t capacity;
} xg_topmost;

typedef struct {
  uint32_t process, id;
  bool is_lane;
  xg_frame *frames; /* frames[0] is the root, and frames[depth] the top */
  size_t depth, capacity;
  XG_LIST(uint32_t) outermost; /* the depths of the frames that are not recursive */
  xg_topmost topmost;          /* always there for the current thread */
  uint64_t time;               /* of its last record, or the end of its last wait */
  xg_event jump;               /* a tail exit whose target is not known yet, if its id is set */
  size_t restated;             /* how many frames the stack mark that is being read has named */
} xg_thread;

/* Zeroed is empty. */
typedef struct {
  xg_keyed all;   /* of xg_thread: those of the current input */
  size_t earlier; /* threads of earlier inputs */
  bool has_lanes; /* the input may have fibers and coroutines, which do not count as threads */
  size_t lanes;
  xg_thread *current;
  xg_topmost spare; /* all zero */
} xg_threads;

/* Makes a thread, known or new, the current one. */
xg_error *xg_threads_switch(xg_threads *threads, uint32_t process, uint32_t id);
/* Forgets the threads of an input. */
void xg_threads_next_input(xg_threads *threads);
void xg_threads_clear(xg_threads *threads);

/* A copy in one block of memory. Passes NULL through. */
xg_call_data *xg_copy_data(const xg_call_data *data);

/* These need the current thread. */
xg_error *xg_thread_push(xg_thread *thread, const xg_frame *frame);
/* Gives the frame at that depth another function. */
xg_error *xg_thread_rename(xg_thread *thread, size_t depth, uint32_t function);
xg_error *xg_fail_too_deep(const xg_thread *thread);

static inline void xg_thread_pop(xg_thread *thread) {
  const xg_frame *frame = &thread->frames[thread->depth--];
  thread->topmost.depths[frame->function] = frame->previous;
  thread->outermost.count -= !frame->previous;
}

static inline size_t xg_thread_find(const xg_thread *thread, uint32_t function) {
  return function < thread->topmost.capacity ? thread->topmost.depths[function] : 0;
}

#endif

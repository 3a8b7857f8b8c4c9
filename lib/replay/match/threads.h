/* The call stacks of the traced threads, between the pieces of a trace. */
#ifndef XG_REPLAY_MATCH_THREADS_H
#define XG_REPLAY_MATCH_THREADS_H

#include "replay/events.h"
#include "replay/match/durations.h"
#include "support/containers/array.h"
#include "support/hints.h"

typedef struct {
  uint64_t start;
  xg_spent spent;
  uint64_t argument;
  uint32_t function, id;
  uint32_t previous; /* the depth of the same function further down, or 0 */
  uint32_t chain;    /* how many frames beneath it end with it, having jumped */
  uint32_t call;     /* its place in the draft, while its first strand is being joined */
  uint16_t flags;    /* those of its call */
  bool awaits_argument, has_argument;
  bool pioneer; /* no frame was as deep before it */
} xg_frame;

/* For each function, the depth of its topmost frame, or 0. It answers in one step whether an exit
 * is an orphan. */
typedef struct {
  uint32_t *depths;
  size_t capacity;
} xg_topmost;

typedef struct {
  uint32_t process, id;
  xg_frame *frames; /* frames[0] is the root, and frames[depth] the top */
  size_t depth, capacity;
  XG_LIST(uint32_t) outermost; /* the depths of the frames that are not recursive */
  xg_topmost topmost;          /* always there for the current thread */
  uint64_t time;               /* of its last record, or the end of its last wait */
  xg_event jump;               /* a tail exit that the next event will explain, if its id is set */
  size_t restated;             /* how many frames the stack mark that is being read has named */
} xg_thread;

/* Zeroed is empty. */
typedef struct {
  xg_keyed all;   /* of xg_thread: those of the current input */
  size_t earlier; /* threads of earlier inputs */
  xg_thread *current;
  xg_topmost spare; /* all zero */
} xg_threads;

/* Makes a thread, known or new, the current one. */
xg_error *xg_threads_switch(xg_threads *threads, uint32_t process, uint32_t id);
/* Forgets the threads of an input. */
void xg_threads_next_input(xg_threads *threads);
void xg_threads_clear(xg_threads *threads);

/* These need the current thread. */
xg_error *xg_thread_push(xg_thread *thread, const xg_frame *frame);
xg_error *xg_fail_too_deep(const xg_thread *thread);

static inline void xg_thread_pop(xg_thread *thread) {
  const xg_frame *frame = &thread->frames[thread->depth--];
  thread->topmost.depths[frame->function] = frame->previous;
  thread->outermost.count -= !frame->previous;
}

static inline size_t xg_thread_find(const xg_thread *thread, uint32_t function) {
  return function < thread->topmost.capacity ? thread->topmost.depths[function] : 0;
}

/* Another core has most likely changed the stacks last. Their cache lines come much sooner if they
 * are asked for together, and all workers wait meanwhile. */
enum { XG_PREFETCHED = 8 }; /* threads, and frames to either side of the top */

XG_PREFETCHER xg_prefetch_threads(const xg_threads *threads) {
  const size_t size = MIN(threads->all.count, XG_PREFETCHED) * sizeof(xg_thread);
  for (size_t at = 0; at < size; at += XG_CACHE_LINE)
    __builtin_prefetch((const char *)threads->all.rows + at, 1);
}

XG_PREFETCHER xg_prefetch_frames(const xg_thread *thread) {
  __builtin_prefetch(thread->outermost.items, 1);
  for (size_t depth = thread->depth - MIN(thread->depth, XG_PREFETCHED);
       depth < MIN(thread->depth + XG_PREFETCHED, thread->capacity); depth++)
    __builtin_prefetch(&thread->frames[depth], 1);
}

XG_PREFETCHER xg_prefetch_topmost(const xg_thread *thread, uint32_t function) {
  if (function < thread->topmost.capacity)
    __builtin_prefetch(&thread->topmost.depths[function], 1);
}

XG_PREFETCHER xg_prefetch_top_functions(const xg_thread *thread) {
  for (size_t i = 0; i < MIN(thread->depth, XG_PREFETCHED); i++)
    xg_prefetch_topmost(thread, thread->frames[thread->depth - i].function);
}

#endif

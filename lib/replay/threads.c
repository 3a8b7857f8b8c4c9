#include "replay/threads.h"

#include "support/containers/array.h"
#include "support/limits.h"

#include <string.h>

static bool cover_functions(xg_topmost *topmost, size_t function_count) {
  size_t known = topmost->capacity;
  if (function_count <= known)
    return true;
  if (!XG_RESERVE(topmost->depths, topmost->capacity, function_count))
    return false;
  memset(topmost->depths + known, 0, (topmost->capacity - known) * sizeof(uint32_t));
  return true;
}

/* A table for every thread would take threads times functions. So only a deep stack keeps its
 * table; for a shallow one, refilling a shared table at each switch costs little. */
static void put_aside(xg_threads *threads, xg_thread *thread) {
  if (thread->depth > 64 + thread->topmost.capacity / 256)
    return;
  for (size_t depth = 1; depth <= thread->depth; depth++)
    thread->topmost.depths[thread->frames[depth].function] = 0;
  g_free(threads->spare.depths);
  threads->spare = thread->topmost;
  thread->topmost = (xg_topmost){0};
}

static bool take_up(xg_threads *threads, xg_thread *thread, size_t function_count) {
  bool refill = !thread->topmost.depths;
  if (refill) {
    thread->topmost = threads->spare;
    threads->spare = (xg_topmost){0};
  }
  if (!cover_functions(&thread->topmost, MAX(function_count, 1)))
    return false;
  for (size_t depth = 1; refill && depth <= thread->depth; depth++)
    thread->topmost.depths[thread->frames[depth].function] = (uint32_t)depth;
  return true;
}

static xg_error *add_thread(xg_threads *threads, uint32_t process, uint32_t id) {
  size_t index = threads->earlier + threads->count;
  if (index == XG_MAX_THREADS)
    return xg_fail("more than %d threads, which is the limit", XG_MAX_THREADS);
  xg_thread thread = {.index = (uint32_t)index, .process = process, .id = id};
  if (!XG_RESERVE(threads->threads, threads->capacity, threads->count + 1) ||
      !xg_index_add(&threads->by_id, xg_pair(process, id), (uint32_t)threads->count + 1) ||
      !XG_RESERVE(thread.frames, thread.capacity, 1))
    return xg_fail_memory();
  thread.frames[0] = (xg_frame){0};
  threads->threads[threads->count++] = thread;
  return NULL;
}

xg_error *xg_threads_switch(xg_threads *threads, uint32_t process, uint32_t id,
                            size_t function_count) {
  if (threads->current) {
    if (threads->current->id == id && threads->current->process == process)
      return NULL;
    put_aside(threads, g_steal_pointer(&threads->current));
  }
  size_t number = xg_index_find(&threads->by_id, xg_pair(process, id));
  if (!number) {
    xg_error *error = add_thread(threads, process, id);
    if (error)
      return error;
    number = threads->count;
  }
  threads->current = &threads->threads[number - 1];
  return take_up(threads, threads->current, function_count) ? NULL : xg_fail_memory();
}

xg_error *xg_thread_reserve(xg_thread *thread, size_t function_count) {
  /* Capacities are powers of two, so the fast path, which checks only those, stops here too. */
  if (thread->depth + 1 >= XG_MAX_DEPTH)
    return xg_fail("thread %u: its stack reaches %d frames, which is the limit", thread->id,
                   XG_MAX_DEPTH);
  bool roomy = XG_RESERVE(thread->frames, thread->capacity, thread->depth + 2) &&
               cover_functions(&thread->topmost, function_count);
  return roomy ? NULL : xg_fail_memory();
}

void xg_threads_next_input(xg_threads *threads) {
  size_t seen = threads->earlier + threads->count;
  xg_threads_clear(threads);
  threads->earlier = seen;
}

void xg_threads_clear(xg_threads *threads) {
  for (size_t i = 0; i < threads->count; i++) {
    g_free(threads->threads[i].frames);
    g_free(threads->threads[i].topmost.depths);
  }
  g_free(threads->threads);
  g_free(threads->spare.depths);
  xg_index_clear(&threads->by_id);
  *threads = (xg_threads){0};
}

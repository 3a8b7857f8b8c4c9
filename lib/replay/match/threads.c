#include "replay/match/threads.h"

#include "profile/threads.h"
#include "support/limits.h"

#include <string.h>

/* A table for every thread would take threads times functions. So only the first few threads and
 * deep stacks keep theirs; for the others, refilling a shared table at each switch costs little. */
enum { KEEPING_THREADS = 32 };

static void put_aside(xg_threads *threads, xg_thread *thread) {
  if (thread < (xg_thread *)threads->all.rows + KEEPING_THREADS ||
      thread->depth > 64 + thread->topmost.capacity / 256)
    return;
  for (size_t depth = 1; depth <= thread->depth; depth++)
    thread->topmost.depths[thread->frames[depth].function] = 0;
  g_free(threads->spare.depths);
  threads->spare = thread->topmost;
  thread->topmost = (xg_topmost){0};
}

static bool set_topmost(xg_thread *thread, uint32_t function, size_t depth) {
  if (!XG_COVER(thread->topmost.depths, thread->topmost.capacity, (size_t)function + 1))
    return false;
  thread->topmost.depths[function] = (uint32_t)depth;
  return true;
}

static bool take_up(xg_threads *threads, xg_thread *thread) {
  if (thread->topmost.depths)
    return true;
  thread->topmost = threads->spare;
  threads->spare = (xg_topmost){0};
  for (size_t depth = 1; depth <= thread->depth; depth++)
    if (!set_topmost(thread, thread->frames[depth].function, depth))
      return false;
  return true;
}

xg_error *xg_threads_switch(xg_threads *threads, uint32_t process, uint32_t id) {
  if (threads->current) {
    if (threads->current->id == id && threads->current->process == process)
      return NULL;
    put_aside(threads, g_steal_pointer(&threads->current));
  }
  const size_t known = threads->all.count;
  const bool is_lane = threads->has_lanes && id >= XG_FIRST_FIBER;
  xg_thread *thread = xg_keyed_row(&threads->all, xg_pair(process, id), sizeof *thread);
  threads->lanes += is_lane ? threads->all.count - known : 0;
  if (threads->lanes > XG_MAX_LANES)
    return xg_fail("more than %d fibers and coroutines at once, which is the limit", XG_MAX_LANES);
  if (threads->earlier + threads->all.count - threads->lanes > XG_MAX_THREADS)
    return xg_fail("more than %d threads, which is the limit", XG_MAX_THREADS);
  if (!thread || !XG_COVER(thread->frames, thread->capacity, 1) || !take_up(threads, thread))
    return xg_fail_memory();
  thread->process = process;
  thread->id = id;
  thread->is_lane = is_lane;
  threads->current = thread;
  return NULL;
}

xg_error *xg_fail_too_deep(const xg_thread *thread) {
  return xg_fail("thread %u: its stack reaches %d frames, which is the limit", thread->id,
                 XG_MAX_DEPTH);
}

xg_error *xg_thread_push(xg_thread *thread, const xg_frame *frame) {
  size_t depth = thread->depth + 1, previous = xg_thread_find(thread, frame->function);
  if (depth >= XG_MAX_DEPTH)
    return xg_fail_too_deep(thread);
  if (!XG_RESERVE(thread->frames, thread->capacity, depth + 1) ||
      !XG_ROOM_FOR(thread->outermost, 1) || !set_topmost(thread, frame->function, depth))
    return xg_fail_memory();
  thread->depth = depth;
  thread->frames[depth] = *frame;
  thread->frames[depth].previous = (uint32_t)previous;
  if (!previous)
    thread->outermost.items[thread->outermost.count++] = (uint32_t)depth;
  return NULL;
}

xg_error *xg_thread_rename(xg_thread *thread, size_t depth, uint32_t function) {
  const size_t top = thread->depth;
  while (thread->depth >= depth)
    xg_thread_pop(thread);
  thread->frames[depth].function = function;
  xg_error *error = NULL;
  while (thread->depth < top && !error) {
    const xg_frame frame = thread->frames[thread->depth + 1];
    error = xg_thread_push(thread, &frame);
  }
  return error;
}

xg_call_data *xg_copy_data(const xg_call_data *data) {
  if (!data)
    return NULL;
  const size_t size = data->label ? strlen(data->label) + 1 : 0;
  xg_call_data *copy = g_malloc(sizeof *copy + size);
  *copy = *data;
  copy->label = size ? memcpy(copy + 1, data->label, size) : NULL;
  return copy;
}

void xg_threads_next_input(xg_threads *threads) {
  size_t seen = threads->earlier + threads->all.count - threads->lanes;
  xg_threads_clear(threads);
  threads->earlier = seen;
}

void xg_threads_clear(xg_threads *threads) {
  xg_thread *all = threads->all.rows;
  for (size_t i = 0; i < threads->all.count; i++) {
    for (size_t depth = 1; depth <= all[i].depth; depth++)
      g_free(all[i].frames[depth].data);
    g_free(all[i].frames);
    g_free(all[i].outermost.items);
    g_free(all[i].topmost.depths);
  }
  xg_keyed_clear(&threads->all);
  g_free(threads->spare.depths);
  *threads = (xg_threads){0};
}

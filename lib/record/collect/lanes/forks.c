/* Gives a forked child its parent's open calls: those on the thread's own stack, and those of the
 * fiber that forked. */
#include "record/collect/lanes/lanes.h"

struct xg_fork {
  GArray *home, *fiber; /* of xg_inherited; the second may be NULL */
  uint64_t home_sp, fiber_base;
};

static GArray *list_open_calls(const xg_thread_log *log, bool has_left_top) {
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  for (size_t depth = 1; depth + has_left_top <= log->depth; depth++) {
    const xg_open_frame *frame = &log->frames[depth];
    if (!(frame->flags & (XG_FRAME_JUMPED | XG_FRAME_HIDDEN | XG_FRAME_COUNTED | XG_FRAME_SPAN)))
      g_array_append_vals(frames, &(xg_inherited){frame->id, frame->sp}, 1);
  }
  return frames;
}

xg_fork *xg_fork_of(const xg_thread_log *thread) {
  const xg_position *position = &thread->position;
  xg_fork *fork = g_new0(xg_fork, 1);
  fork->home = list_open_calls(thread, thread->jumping);
  if (position->stack != position->home && position->stack->base) {
    fork->fiber = fork->home;
    fork->fiber_base = position->stack->base;
    fork->home = list_open_calls(xg_log_of(position->home), false);
    fork->home_sp = position->home_sp;
  }
  return fork;
}

void xg_fork_free(void *item) {
  xg_fork *fork = item;
  g_array_unref(fork->home);
  g_clear_pointer(&fork->fiber, g_array_unref);
  g_free(fork);
}

void xg_begin_child(xg_thread_log *thread, const xg_fork *fork, uint64_t time) {
  if (xg_uses_lanes(&thread->position))
    xg_forget_lanes(thread);
  xg_inherit_frames(thread, fork ? fork->home : NULL, time);
  if (!fork || !fork->fiber)
    return;
  thread->position.home_sp = fork->home_sp;
  xg_enter_stack(thread, xg_take_stack(thread, fork->fiber_base, time), time);
  xg_inherit_frames(thread, fork->fiber, time);
}

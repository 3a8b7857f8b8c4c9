/* Lists a thread's open frames in a time that follows how many have changed. */
#include "record/collect/frames.h"

#include <string.h>

enum { BLOCK_FRAMES = 128 };

typedef struct {
  xg_open_stack *stack; /* up to the end of this block */
  xg_open_frame last;   /* while this frame stands, so do all beneath it */
} block;

static void clear_block(void *item) {
  xg_open_stack_unref(((block *)item)->stack);
}

static xg_open_stack *list_after(const xg_thread_log *thread, size_t end) {
  const guint blocks = thread->blocks->len;
  uint32_t ids[BLOCK_FRAMES];
  size_t count = 0;
  for (size_t depth = (size_t)blocks * BLOCK_FRAMES + 1; depth <= end; depth++)
    if (!(thread->frames[depth].flags & (XG_FRAME_JUMPED | XG_FRAME_HIDDEN)))
      ids[count++] = xg_logged_id(&thread->frames[depth]);
  return xg_open_stack_extend(
      blocks ? g_array_index(thread->blocks, block, blocks - 1).stack : NULL, ids, count);
}

static bool stands(const xg_thread_log *thread, guint count) {
  const size_t end = (size_t)count * BLOCK_FRAMES;
  return end <= thread->written &&
         memcmp(&thread->frames[end], &g_array_index(thread->blocks, block, count - 1).last,
                offsetof(xg_open_frame, busy_callees)) == 0;
}

xg_open_stack *xg_list_frames(xg_thread_log *thread) {
  if (!thread->blocks) {
    thread->blocks = g_array_new(FALSE, FALSE, sizeof(block));
    g_array_set_clear_func(thread->blocks, clear_block);
  }
  guint kept = thread->blocks->len;
  while (kept && !stands(thread, kept))
    kept--;
  g_array_set_size(thread->blocks, kept);
  for (size_t end = (size_t)(kept + 1) * BLOCK_FRAMES; end <= thread->written;
       end += BLOCK_FRAMES) {
    const block next = {list_after(thread, end), thread->frames[end]};
    g_array_append_val(thread->blocks, next);
  }
  return list_after(thread, thread->written);
}

#include "record/stream/ring.h"

#include <string.h>

static xg_buffer *copy_buffer(const xg_buffer *buffer) {
  const size_t stack_size = buffer->depth * sizeof *buffer->stack;
  xg_buffer *copy = g_rc_box_alloc(sizeof *copy + stack_size + buffer->size);
  uint8_t *rest = (uint8_t *)(copy + 1);
  *copy = *buffer;
  copy->stack = stack_size ? memcpy(rest, buffer->stack, stack_size) : NULL;
  copy->bytes = buffer->size ? memcpy(rest + stack_size, buffer->bytes, buffer->size) : NULL;
  return copy;
}

static void append(xg_ring *ring, xg_buffer *kept) {
  ring->bytes += g_rc_box_get_size(kept);
  g_queue_push_tail(&ring->buffers, kept);
}

void xg_ring_add(xg_ring *ring, const xg_buffer *buffer) {
  append(ring, copy_buffer(buffer));
}

static void drop_oldest(xg_ring *ring) {
  xg_buffer *oldest = g_queue_pop_head(&ring->buffers);
  ring->bytes -= g_rc_box_get_size(oldest);
  ring->dropped += oldest->size;
  g_rc_box_release(oldest);
}

void xg_ring_trim(xg_ring *ring, uint64_t size, uint64_t keep_from) {
  while (ring->bytes > size && ring->buffers.length > 1 &&
         ring->dropped + ((const xg_buffer *)ring->buffers.head->data)->size <= keep_from)
    drop_oldest(ring);
}

void xg_ring_clear(xg_ring *ring) {
  while (ring->buffers.length)
    drop_oldest(ring);
}

typedef struct {
  uint64_t sequence, ticks;
} progress;

/* After a gap, the log must be told the thread's stack. That is a buffer without bytes, whose ticks
 * span the gap. */
static bool admit(xg_excerpt *excerpt, const xg_buffer *buffer) {
  if (!excerpt->latest)
    excerpt->latest = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  void *const key = GSIZE_TO_POINTER(buffer->thread);
  progress *latest = g_hash_table_lookup(excerpt->latest, key);
  if (latest && buffer->sequence <= latest->sequence)
    return false;
  if (latest ? buffer->sequence != latest->sequence + 1 : buffer->depth > 0) {
    xg_buffer stack = *buffer;
    stack.size = 0;
    stack.head.order--;
    stack.last_ticks = buffer->head.ticks;
    stack.first_ticks = latest ? MIN(latest->ticks, stack.last_ticks) : stack.last_ticks;
    xg_ring_add(&excerpt->waiting, &stack);
  }
  if (!latest)
    g_hash_table_insert(excerpt->latest, key, latest = g_new(progress, 1));
  *latest = (progress){buffer->sequence, buffer->last_ticks};
  if (buffer->first_ticks && (!excerpt->began || buffer->first_ticks < excerpt->began))
    excerpt->began = buffer->first_ticks;
  return true;
}

void xg_excerpt_add(xg_excerpt *excerpt, const xg_buffer *buffer) {
  if (admit(excerpt, buffer))
    xg_ring_add(&excerpt->waiting, buffer);
}

void xg_excerpt_add_ring(xg_excerpt *excerpt, const xg_ring *ring) {
  for (const GList *each = ring->buffers.head; each; each = each->next)
    if (admit(excerpt, each->data))
      append(&excerpt->waiting, g_rc_box_acquire(each->data));
}

bool xg_excerpt_write(xg_excerpt *excerpt, uint64_t bytes) {
  xg_ring *waiting = &excerpt->waiting;
  for (const uint64_t before = waiting->dropped;
       waiting->buffers.length && waiting->dropped - before < bytes;) {
    const xg_buffer *next = waiting->buffers.head->data;
    if (next->size)
      fwrite(next->bytes, next->size, 1, excerpt->log);
    else
      xg_fdr_write_stack(excerpt->log, next->head, next->last_ticks - next->first_ticks,
                         next->stack, next->depth);
    drop_oldest(waiting);
  }
  return waiting->buffers.length;
}

void xg_excerpt_clear(xg_excerpt *excerpt) {
  xg_ring_clear(&excerpt->waiting);
  g_clear_pointer(&excerpt->latest, g_hash_table_unref);
}

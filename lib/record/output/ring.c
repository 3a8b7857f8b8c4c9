#include "record/output/ring.h"

#include <string.h>

static xg_buffer *copy_buffer(const xg_buffer *buffer) {
  xg_buffer *copy = g_rc_box_alloc(sizeof *copy + buffer->size);
  *copy = *buffer;
  copy->stack = xg_open_stack_ref(buffer->stack);
  copy->bytes = buffer->size ? memcpy(copy + 1, buffer->bytes, buffer->size) : NULL;
  return copy;
}

static void clear_buffer(void *buffer) {
  xg_open_stack_unref(((xg_buffer *)buffer)->stack);
}

/* Only the top block of its stack is its own. */
static uint64_t memory_of(const xg_buffer *kept) {
  return sizeof *kept + kept->size + (kept->stack ? kept->stack->count * sizeof(uint32_t) : 0);
}

static void append(xg_ring *ring, xg_buffer *kept) {
  ring->bytes += memory_of(kept);
  g_queue_push_tail(&ring->buffers, kept);
}

void xg_ring_add(xg_ring *ring, const xg_buffer *buffer) {
  append(ring, copy_buffer(buffer));
}

static void drop_oldest(xg_ring *ring) {
  xg_buffer *oldest = g_queue_pop_head(&ring->buffers);
  ring->bytes -= memory_of(oldest);
  ring->dropped += oldest->size;
  g_rc_box_release_full(oldest, clear_buffer);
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
  excerpt->cut |= buffer->first_ticks && excerpt->size + buffer->size > excerpt->most_bytes;
  if (excerpt->cut)
    return false;
  excerpt->size += buffer->size;
  excerpt->has_calls |= buffer->has_calls;
  if (latest ? buffer->sequence != latest->sequence + 1 : buffer->stack != NULL) {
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

static void write_stack(FILE *log, const xg_buffer *gap) {
  GArray *ids = xg_open_stack_ids(gap->stack);
  xg_fdr_write_stack(log, gap->head, gap->last_ticks - gap->first_ticks,
                     (const uint32_t *)ids->data, ids->len);
  g_array_unref(ids);
}

bool xg_excerpt_write(xg_excerpt *excerpt, uint64_t bytes) {
  xg_ring *waiting = &excerpt->waiting;
  for (const uint64_t before = waiting->dropped;
       waiting->buffers.length && waiting->dropped - before < bytes;) {
    const xg_buffer *next = waiting->buffers.head->data;
    if (next->size)
      fwrite(next->bytes, next->size, 1, excerpt->log);
    else
      write_stack(excerpt->log, next);
    drop_oldest(waiting);
  }
  return waiting->buffers.length;
}

void xg_excerpt_clear(xg_excerpt *excerpt) {
  xg_ring_clear(&excerpt->waiting);
  g_clear_pointer(&excerpt->latest, g_hash_table_unref);
}

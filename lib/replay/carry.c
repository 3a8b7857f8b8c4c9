#include "replay/reducer.h"

#include "support/containers/array.h"

struct xg_carried_stack {
  char *bytes;
  size_t size;
};

void *xg_carry_of(xg_carry *carry, const xg_strand *strand, size_t item_size) {
  if (!XG_COVER(carry->threads, carry->thread_capacity, (size_t)strand->thread_index + 1))
    return NULL;
  struct xg_carried_stack *stack = &carry->threads[strand->thread_index];
  size_t frames = (size_t)strand->calls->depth + MAX(strand->earlier, strand->going_on_count + 1);
  return XG_COVER(stack->bytes, stack->size, frames * item_size) ? stack->bytes : NULL;
}

void xg_carry_clear(xg_carry *carry) {
  for (size_t i = 0; i < carry->thread_capacity; i++)
    g_free(carry->threads[i].bytes);
  g_free(carry->threads);
  *carry = (xg_carry){0};
}

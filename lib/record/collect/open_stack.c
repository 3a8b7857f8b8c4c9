#include "record/collect/open_stack.h"

#include <string.h>

xg_open_stack *xg_open_stack_extend(xg_open_stack *outer, const uint32_t *ids, size_t count) {
  xg_open_stack_ref(outer);
  if (!count)
    return outer;
  xg_open_stack *stack = g_malloc(sizeof *stack + count * sizeof *ids);
  *stack = (xg_open_stack){outer, 1, count};
  memcpy(stack->ids, ids, count * sizeof *ids);
  return stack;
}

xg_open_stack *xg_open_stack_ref(xg_open_stack *stack) {
  if (stack)
    stack->references++;
  return stack;
}

void xg_open_stack_unref(xg_open_stack *stack) {
  while (stack && --stack->references == 0) {
    xg_open_stack *outer = stack->outer;
    g_free(stack);
    stack = outer;
  }
}

GArray *xg_open_stack_ids(const xg_open_stack *stack) {
  size_t count = 0;
  for (const xg_open_stack *block = stack; block; block = block->outer)
    count += block->count;
  GArray *ids = g_array_set_size(g_array_new(FALSE, FALSE, sizeof(uint32_t)), (guint)count);
  for (const xg_open_stack *block = stack; block; block = block->outer) {
    count -= block->count;
    memcpy(&g_array_index(ids, uint32_t, count), block->ids, block->count * sizeof *block->ids);
  }
  return ids;
}

/* The ids of a thread's open frames at some moment. Stacks share the blocks that they have in
 * common, so keeping one for each buffer costs little however deep they are. */
#ifndef XG_RECORD_COLLECT_OPEN_STACK_H
#define XG_RECORD_COLLECT_OPEN_STACK_H

#include <glib.h>
#include <stdint.h>

/* Reference-counted. NULL is the empty stack. */
typedef struct xg_open_stack {
  struct xg_open_stack *outer;
  unsigned references;
  size_t count; /* of `ids` */
  uint32_t ids[];
} xg_open_stack;

/* A new reference to `outer` with those ids on top. */
xg_open_stack *xg_open_stack_extend(xg_open_stack *outer, const uint32_t *ids, size_t count);
xg_open_stack *xg_open_stack_ref(xg_open_stack *stack);
void xg_open_stack_unref(xg_open_stack *stack);
/* An array of all the ids, outermost first. */
GArray *xg_open_stack_ids(const xg_open_stack *stack);

#endif

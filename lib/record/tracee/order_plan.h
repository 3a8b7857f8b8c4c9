/* The orders for a process that is running. They are gathered while it goes on, and given in one
 * short pause. */
#ifndef XG_RECORD_TRACEE_ORDER_PLAN_H
#define XG_RECORD_TRACEE_ORDER_PLAN_H

#include "record/tracee/mappings.h"
#include "runtime/messages.h"

typedef struct {
  xg_order order;
  int file;               /* or -1 */
  uint64_t inode, offset; /* of the file that was mapped at its address */
  /* For new stubs. */
  uint64_t use; /* the address that they are near, plus the number of earlier ones that are too */
  uint8_t digest[16];
  bool takes_over; /* the same ones are there, from an earlier attachment */
} xg_planned_order;

/* Instructions that have a copy of the same size, where a thread among them must go on. */
typedef struct {
  uint64_t address, size, copy;
} xg_moved_code;

typedef struct {
  GArray *orders;           /* of xg_planned_order */
  GArray *moves;            /* of xg_moved_code */
  GHashTable *free_stubs;   /* the addresses of mappings that count as free space */
  GHashTable *stubs_by_use; /* the addresses of an earlier attachment's */
} xg_order_plan;

void xg_order_plan_open(xg_order_plan *plan);
/* Drops the orders and the moves. */
void xg_order_plan_empty(xg_order_plan *plan);
void xg_order_plan_clear(xg_order_plan *plan);

/* `mappings` are the process's. False with errno for an order that cannot be planned. */
bool xg_order_plan_add(xg_order_plan *plan, xg_order order, int file, const GArray *mappings);
/* The `use` of the next stubs near that address. */
uint64_t xg_next_use(const xg_order_plan *plan, uint64_t near);
/* These change what has been read of the process to what it will be after the orders. */
void xg_foresee_mappings(const xg_order_plan *plan, GArray *mappings);
void xg_foresee_bytes(const xg_order_plan *plan, uint64_t address, uint8_t *bytes, size_t size);

static inline bool xg_order_replaces_code(const xg_order *order) {
  return order->kind == XG_ORDER_COPY_CODE || order->kind == XG_ORDER_REPLACE_CODE;
}

#define XG_EACH_ORDER(each, plan)                                                                  \
  for (xg_planned_order * (each) = (xg_planned_order *)(plan)->orders->data;                       \
       (each) && (each) < (xg_planned_order *)(plan)->orders->data + (plan)->orders->len;          \
       (each)++)

#endif

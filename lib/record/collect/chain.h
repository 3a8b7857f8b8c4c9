/* The rule for tail calls, for both the fast path and the general one.
 *
 * A function that jumps to another stays open, and the target's frame lies on top of its own. Those
 * frames are a chain. They have one stack pointer, and all end when the last does. */
#ifndef XG_RECORD_COLLECT_CHAIN_H
#define XG_RECORD_COLLECT_CHAIN_H

#include "record/collect/functions.h"
#include "replay/events.h"
#include "runtime/events.h"

enum {
  XG_FRAME_JUMPED = 1 << 0,    /* the log has its tail exit */
  XG_FRAME_INHERITED = 1 << 1, /* its entry was not seen */
  XG_FRAME_HIDDEN = 1 << 2,    /* it is never written */
  XG_FRAME_WATCHED = 1 << 3,
  XG_FRAME_LABELLED = 1 << 4, /* its xg_entry has a label, which is not in the log yet */
  XG_FRAME_ARGUMENT = 1 << 5,
  XG_FRAME_FOREIGN = 1 << 6, /* the first on another stack, as a signal handler's */
  XG_FRAME_COUNTED = 1 << 7, /* it stands for a counted call, while the timed one above it lasts */
  XG_FRAME_CALLED_BY_COUNTED = 1 << 8,
  XG_FRAME_FOLLOWED = 1 << 9,  /* a timed call of a counted function */
  XG_FRAME_SPAN = 1 << 10,     /* it lies in a chain, beneath the function that ends the span */
  XG_FRAME_SWITCHES = 1 << 11, /* its function has been seen to switch stacks */
  XG_FRAME_COROUTINE = 1 << 12,
};

typedef struct {
  uint64_t own_start; /* by a clock that stands still for the tracer and the scheduler */
  uint32_t id, sp;
  uint16_t return_bits;
  uint16_t chain; /* how many jumps led to it */
  uint32_t flags;
  /* For the policy. */
  uint32_t calls_before; /* the thread's, timed and counted; they wrap around */
  float busy_callees;    /* the ticks of the long calls beneath it that made many calls */
} xg_open_frame;

static inline uint32_t xg_logged_id(const xg_open_frame *frame) {
  return frame->flags & XG_FRAME_COUNTED ? frame->id | XG_COUNTED_FRAME : frame->id;
}

/* How many frames end with `top`, itself included. */
static inline size_t xg_chain_frames(const xg_open_frame *top) {
  return top->chain + 1U;
}

typedef enum {
  XG_CHAIN_ENDS,   /* the jump went to untraced code, which has returned */
  XG_CHAIN_GROWS,  /* the entry is the jump's target */
  XG_CHAIN_CYCLES, /* it is, and takes the top frame's place: so long a chain is a loop */
} xg_chain_step;

/* For the entry that follows the tail exit of `top`. The same stack pointer and return address mean
 * either a jump, or that the chain's caller has made the same call again. The code decides. */
static inline xg_chain_step xg_chain_next(const xg_functions *functions, const xg_open_frame *top,
                                          const xg_raw_event *entry) {
  if (top->sp != entry->sp || (top->return_bits != xg_stamp_return_bits(entry->stamp) &&
                               !(top->flags & XG_FRAME_INHERITED)))
    return XG_CHAIN_ENDS;
  const uint32_t id = xg_head_id(entry->head);
  const xg_jump_kind jump = xg_functions_jump(functions, top->id, id);
  if (jump == XG_NO_JUMP || (jump == XG_POSSIBLE_JUMP && (top - top->chain)->id == id))
    return XG_CHAIN_ENDS;
  return top->chain >= XG_LONGEST_CHAIN ? XG_CHAIN_CYCLES : XG_CHAIN_GROWS;
}

#endif

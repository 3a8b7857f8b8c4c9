/* The beginnings of the stubs of counted functions. Each follows the stub's push of r10, returns to
 * the site in the usual case, and else goes on to the rest of the stub. */
#ifndef XG_X86_COUNTING_H
#define XG_X86_COUNTING_H

#include "x86/patches.h"

/* Where the things of runtime/counters.h lie. */
typedef struct xg_x86_counting {
  uint64_t own_mask; /* an address */
  /* From the thread pointer. */
  int64_t mask, usual_mask, buckets, jump_sp, jump_return_address, jump_head, followed_sp;
  int32_t next_at, tally_at; /* in a counter, whose key comes first */
  uint32_t jumper_head;      /* that a counted tail call notes, but for the sled's id */
  unsigned id_shift, timed_jump_bit;
} xg_x86_counting;

/* Adds one to the call's counter, if it has one that is not due for a tick. */
xg_x86_shortcut xg_x86_add_count;
/* These two do all that is needed unless the call is followed. */
xg_x86_shortcut xg_x86_add_counted_exit, xg_x86_add_counted_jump;

#endif

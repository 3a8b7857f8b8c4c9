/* The beginnings of the stubs of counted functions. Each follows the stub's push of r10, returns to
 * the site in the usual case, and else goes on to the rest of the stub. */
#ifndef XG_X86_COUNTING_H
#define XG_X86_COUNTING_H

#include "x86/patches.h"

/* Where the things of runtime/counters.h lie. */
typedef struct xg_x86_counting {
  uint64_t own_mask; /* an address */
  bool by_gs;        /* in place of the thread pointer; it may still be another thread's */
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

/* A call of a stub costs as much as counting does. So an entry's trampoline has room to count in,
 * which is filled once the function is counted.
 *
 *   guard: for some functions, pass by the sled
 *   sled:  the site
 *          jmp on
 *   miss:  undo the count; restore registers; jmp guard
 *   room:  jmp on, jmp guard, or nothing      <- the trampoline begins here
 *          save registers; count or jump to miss; restore them
 *   on:    the function goes on */
enum { XG_X86_MISS_BYTES = 16, XG_X86_ROOM_BYTES = 66 };

/* `sled` lies at `address`, and `dead` is as xg_x86_dead_registers gives it. */
bool xg_x86_fill_room(uint8_t *sled, uint64_t address, size_t room_at, size_t guard_bytes,
                      const xg_x86_counting *layout, unsigned dead);
void xg_x86_switch_room(uint8_t *sled, size_t room_at, size_t guard_bytes, bool on, bool counts);
/* A return before an exit's guard, which is passed while the exit is on. */
void xg_x86_switch_return(uint8_t *first, bool on);

#endif

/* The beginnings of the stubs of counted functions. Each follows the stub's push of r10, returns to
 * the site in the usual case, and else goes on to the rest of the stub. */
#ifndef XG_X86_COUNTING_H
#define XG_X86_COUNTING_H

#include "x86/patches.h"

/* Where the things of runtime/counters.h lie. */
typedef struct xg_x86_counting {
  uint64_t own_mask;                     /* an address */
  int64_t buckets, jump_sp, followed_sp; /* from the thread pointer */
  uint32_t bucket_mask;
  int32_t next_at, tally_at; /* in a counter, whose key comes first */
} xg_x86_counting;

/* Adds one to the call's counter, if it has one, came by no jump, and is not due for a tick. */
void xg_x86_add_count(xg_x86_output *out, const xg_x86_counting *layout);
void xg_x86_add_return_unless_followed(xg_x86_output *out, const xg_x86_counting *layout);

#endif

/* The part of the runtime that stores events. It needs no loader: whoever puts it in a process
 * tells it where things are, and what the program is about to do. */
#ifndef XG_RUNTIME_TRACE_TRACE_H
#define XG_RUNTIME_TRACE_TRACE_H

#include "runtime/counters.h"
#include "runtime/messages.h"
#include "runtime/seccomp.h"

#pragma GCC visibility push(hidden)

/* Only its own thread uses it. Zeroed, the thread has not begun. */
typedef struct {
  xg_chunk *hook_chunk; /* `chunk`, or NULL to send the hooks to the slow path */
  uint64_t busy;        /* the stack pointer of the code that is changing the chunk, or 0 */
  xg_counting counting;
  xg_counter **buckets, *counters; /* the second is the chunk that is being filled */
  uint32_t next_counter;           /* its index in the arena */
  xg_chunk *chunk;
  xg_slot *slot;
  uint32_t slot_index;
  uint64_t signal_mask; /* the program's, while `may_call` */
  uint32_t process, generation, chunks_taken;
  uint32_t fork;      /* the number of the one that it is about to make */
  uint32_t owner_tid; /* not 0 if a child of clone shares this storage */
  bool may_call;      /* it may make system calls, and holds all signals */
  bool waited;        /* for `record`, since this was last cleared */
  bool untraced, in_trial, lacks_rseq;
} xg_thread;

/* Offsets are from the thread pointer, and the same in every thread. */
typedef struct {
  ptrdiff_t thread_offset; /* of an xg_thread */
  ptrdiff_t rseq_offset;   /* of the area that the C library has registered, or 0 */
  uint64_t main_stack_top;
} xg_layout;

void xg_list_hooks(const xg_layout *layout, uint64_t hooks[XG_HOOKS]);
/* Returns 0 or a negative errno. The caller may make system calls. */
long xg_start_tracing(int arena_fd, const xg_layout *layout);

/* Call these just before the act. They do nothing in a process that is not traced. */
void xg_before_fork(void);
void xg_before_shared_clone(void); /* whose child runs beside us, with our thread-local storage */
void xg_before_seccomp(xg_calls forbidden);
void xg_before_losing_clock(void);
void xg_before_thread_exit(void);
void xg_before_exit(void);
void xg_count_missed(xg_missed what);

#pragma GCC visibility pop

#endif

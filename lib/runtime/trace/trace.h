/* The part of the runtime that stores events. It needs no loader: whoever puts it in a process
 * tells it where things are, and what the program is about to do. */
#ifndef XG_RUNTIME_TRACE_TRACE_H
#define XG_RUNTIME_TRACE_TRACE_H

#include "runtime/counters.h"
#include "runtime/messages.h"
#include "runtime/seccomp.h"

#pragma GCC visibility push(hidden)

/* Of a thread's usage. */
typedef struct {
  uint64_t time, switches, blockings; /* at the last */
  uint64_t called_at;                 /* when its last system call began or ended */
  bool ends_call;                     /* the next one does */
  uint64_t short_limit;               /* ticks, while even short gaps are read; or 0 */
  uint64_t searched_at;               /* when that limit was last lowered */
  int credit;                         /* for keeping it */
} xg_readings;

typedef struct {
  uint64_t next_check;
  void *stack;        /* the signal stack that the thread last had from us, or NULL */
  uint64_t in_kernel; /* the ticks in system calls that no sample stands for yet */
  bool runs, has_local_stack;
} xg_timer;

typedef struct {
  uint64_t next_look, pause;
  uint64_t name[2];
} xg_naming;

/* Only its own thread uses it. Zeroed, the thread has not begun. */
typedef struct {
  xg_chunk *hook_chunk; /* `chunk`, or NULL to send the hooks to the slow path */
  uint64_t busy;        /* the stack pointer of the code that is changing the chunk, or 0 */
  uint64_t long_gap;    /* as a difference of stamps; after it, an event takes the slow path */
  xg_counting counting;
  xg_counter **buckets, *counters; /* the second is the chunk that is being filled */
  uint32_t next_counter;           /* its index in the arena */
  xg_chunk *chunk;
  xg_slot *slot;
  xg_readings readings;
  xg_timer timer;
  const void *loop_sp; /* where it last waited for events, or NULL */
  xg_naming naming;
  uint64_t signal_stack,
      signal_stack_end; /* an alternate one that `record` is to be told of, or 0 */
  uint64_t signal_mask; /* the program's, while `may_call` */
  uint32_t process, slot_index, generation, chunks_taken;
  uint32_t entry_sp;  /* of the timed call that its last system call was in, or 0 if not known */
  uint32_t fork;      /* the number of the one that it is about to make */
  uint32_t owner_tid; /* not 0 if a child of clone shares this storage */
  bool may_call;      /* it may make system calls, and holds all signals */
  bool untraced, in_trial, lacks_rseq;
  bool enters_fork; /* the entry of the C library's function may still come before it */
} xg_thread;

/* Offsets are from the thread pointer, and the same in every thread. */
typedef struct {
  ptrdiff_t thread_offset; /* of an xg_thread */
  ptrdiff_t rseq_offset;   /* of the area that the C library has registered, or 0 */
  uint64_t main_stack_top;
  bool is_by_gs;         /* `thread_offset` counts from %gs instead */
  bool has_quiet_signal; /* the C library keeps XG_TIMER_SIGNAL from the program, and we see its
                            calls */
} xg_layout;

void xg_list_hooks(const xg_layout *layout, uint64_t hooks[XG_HOOKS]);
/* Returns 0 or a negative errno. The caller may make system calls. */
long xg_start_tracing(int arena_fd, const xg_layout *layout);

/* Call these just before the act. They do nothing in a process that is not traced. */
void xg_before_fork(void);
void xg_before_clone(uint64_t flags);
void xg_before_seccomp(xg_purposes forbidden);
void xg_before_losing_clock(void);
void xg_before_thread_exit(void);
void xg_before_exit(void);
void xg_before_naming(void); /* of a thread */
void xg_count_missed(xg_missed what);
/* The time between these two is the recorder's. */
void xg_before_waiting_for_record(void);
void xg_after_waiting_for_record(void);

/* These keep the timer out of the program's sight. */
enum { XG_TIMER_SIGNAL = 33 };
void xg_before_new_handler(int number, int flags);
void xg_before_signal_stack(const void *next); /* a stack_t, or NULL */
void xg_pause_timer(void);                     /* this thread's, until it is found safe again */
void xg_end_timers(xg_unsampled why);          /* all of the process's, for good */

#pragma GCC visibility pop

#endif

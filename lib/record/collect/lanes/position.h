/* Which stack a thread is on, and what the rest of the collector asks of lanes.h. */
#ifndef XG_RECORD_COLLECT_LANES_POSITION_H
#define XG_RECORD_COLLECT_LANES_POSITION_H

#include "record/collect/gaps/gaps.h"

typedef struct xg_lane xg_lane;
typedef struct xg_coroutine xg_coroutine;

typedef enum { XG_FIBER_LANE, XG_COROUTINE_LANE, XG_LANE_KINDS } xg_lane_kind;

enum { XG_LARGEST_SIGNAL_STACK = 64 << 10 }; /* as far as it is used */

/* Those of one process. */
typedef struct {
  uint32_t generation;
  unsigned threads, unended_threads;
  uint64_t end;                    /* of the latest thread that has ended */
  GPtrArray *all;                  /* NULL until the first is needed */
  GPtrArray *spare[XG_LANE_KINDS]; /* those without calls */
  uint32_t made[XG_LANE_KINDS];
  GPtrArray *unflushed;
  GTree *fibers;          /* by the base of their stacks */
  GHashTable *coroutines; /* by the address of their frames */
  GHashTable *returns;    /* what is known of return addresses; or NULL */
  xg_index resumed_at;    /* the places in the code that fibers have come back to */
} xg_lanes;

/* What the XG_RAW_ADDRESS events before a function event have said. */
typedef struct {
  uint64_t return_address, frame;
  bool has_return_address, is_done;
  uint32_t has_words; /* a bit for each */
  uint64_t words[XG_FRAME_WORDS];
} xg_addresses;

/* A part of a coroutine that has just been left. Its frame is 0 if there is none. */
typedef struct {
  uint64_t frame;
  uint32_t id, sp;
} xg_left_part;

/* Each lane here is NULL until the thread first leaves its own stack. */
typedef struct {
  xg_lanes *lanes;
  xg_lane *home;         /* its own stack */
  xg_lane *stack;        /* the one that it is on */
  xg_lane *lane;         /* that gets its events: the stack's, or a coroutine's that runs there */
  uint64_t near_sp;      /* the last whole stack pointer, or 0 */
  uint64_t home_sp;      /* that of the outermost call on its own stack */
  uint64_t due;          /* see xg_thread_log_due */
  uint64_t resumes_from; /* the last return address that was found to follow an indirect call */
  uint32_t jumped_sp;    /* of the last event, if that was a tail exit; else 0 */
  xg_address_range signal_stack;
  uint64_t earlier_sp;     /* `near_sp` before that */
  uint64_t interrupted_sp; /* the same, while `near_sp` is on a signal's stack; else 0 */
  xg_addresses told;
  xg_left_part jumper, destroyer;
  bool is_unsure;       /* the next event may belong to another lane */
  bool on_signal_stack; /* the present entry is */
  bool leaves_ramp;     /* the present switch does */
  bool starts_fiber;    /* the last event was the return of a switch on an unknown stack */
  bool owes_name, has_ended;
} xg_position;

static inline bool xg_uses_lanes(const xg_position *position) {
  return position->lanes->all;
}

/* lanes.c */

void xg_join_lanes(xg_thread_log *thread);
void xg_leave_lanes(xg_thread_log *thread);

/* routing.c. */

void xg_note_address(xg_thread_log *thread, const xg_raw_event *event, uint64_t time);
void xg_route_function_event(xg_thread_log *thread, const xg_raw_event *event, uint64_t time);
void xg_route_tick(xg_thread_log *thread, uint64_t time);
void xg_route_unwinding(xg_thread_log *thread, uint32_t sp, uint64_t time);

/* stacks.c */

/* Makes the process use lanes if the event may go on with a fiber or a coroutine that another
 * thread has begun, so that it waits for that thread's events. */
void xg_expect_lanes(xg_thread_log *thread, const xg_raw_event *event);
/* Switches to the fiber that a sample has found the thread on, if that is a known one. */
void xg_follow_sample(xg_thread_log *thread, uint64_t sp, uint64_t time);
/* Whether a system call was made by a scheduler that has no events, and not by the top frame. */
bool xg_is_on_other_stack(const xg_thread_log *thread, const xg_sampled_stack *stack,
                          const xg_place *place);

/* coroutines.c */

/* For one whose frame in the log is ending. */
void xg_forget_coroutine(xg_coroutine *coroutine);
/* The running coroutine has freed memory, which may have been its own frame. */
void xg_note_freeing(xg_thread_log *thread);

/* forks.c */

/* The open calls that a child gets from the thread that forks. */
typedef struct xg_fork xg_fork;
xg_fork *xg_fork_of(const xg_thread_log *thread);
void xg_fork_free(void *item);
/* `fork` is NULL if it has been forgotten. */
void xg_begin_child(xg_thread_log *thread, const xg_fork *fork, uint64_t time);

/* ends.c */

/* Empties the stack without a word in the log. */
void xg_drop_frames(xg_thread_log *log);
/* For when tracing begins anew, and nothing that is known of any stack holds. */
void xg_forget_lanes(xg_thread_log *thread);
/* For a thread that has ended. The last of a process ends all lanes. */
void xg_end_lanes(xg_thread_log *thread, uint64_t time);

#endif

/* Fibers and coroutines. Each fiber, and each chain of coroutines that await one another, is a
 * lane: a stack of calls that has a thread id of its own in the log.
 *
 * A thread's log holds the stack of the lane that it runs. Every other lane has a log of its own,
 * so the same code works on both. Time in which a lane has calls and no thread is suspended. */
#ifndef XG_RECORD_COLLECT_LANES_LANES_H
#define XG_RECORD_COLLECT_LANES_LANES_H

#include "record/collect/frames.h"

/* A part of a coroutine that is running on a stack. Without a coroutine, that has gone on elsewhere
 * or has ended, and the calls that the part still makes go to a spare lane. */
typedef struct {
  xg_coroutine *coroutine;
  xg_lane *spare; /* or NULL */
  uint32_t sp;
  bool is_jump; /* the part has jumped to a function, with which this ends */
} xg_activation;

struct xg_lane {
  xg_thread_log log; /* unless it has a runner; its `time` is when it last ran */
  xg_lanes *lanes;
  xg_thread_log *runner; /* that has it as position.lane */
  xg_thread_log *host;   /* that has it as position.stack */
  uint64_t base;         /* a fiber's outermost stack pointer, or 0 */
  GArray *activations;   /* of xg_activation, innermost last; or NULL */
  xg_lane_kind kind;
  bool is_home, is_spare, is_unflushed;
  bool is_kept; /* although it has no calls */
};

struct xg_coroutine {
  uint64_t frame; /* its address, or 0 until that is known */
  uint32_t id;    /* 0 until it first runs, if its ramp was inlined */
  xg_lane *lane;
  size_t depth;
  xg_lane *stack; /* that it is running on, or NULL */
  guint activation;
  uint64_t began, created;      /* when its ramp did, and returned */
  uint64_t creator, creator_at; /* that coroutine's frame or 0, and its own clock at the return */
  uint64_t ticks_before;        /* of the last record in its lane, before it began */
  bool is_in_ramp;
  bool has_freed; /* its last call may have freed its frame */
  bool is_done;   /* it ends when its part returns */
};

static inline xg_thread_log *xg_log_of(xg_lane *lane) {
  return lane->runner ? lane->runner : &lane->log;
}

/* NULL if no coroutine is running on the stack, which may be NULL too. */
static inline xg_activation *xg_top_activation(const xg_lane *stack) {
  return stack && stack->activations && stack->activations->len
             ? &g_array_index(stack->activations, xg_activation, stack->activations->len - 1)
             : NULL;
}

/* NULL unless the frame is a coroutine's. */
static inline xg_coroutine *xg_coroutine_at(const xg_thread_log *log, size_t depth) {
  return log->frames[depth].flags & XG_FRAME_COROUTINE ? log->entries[depth].coroutine : NULL;
}

/* The whole stack pointer that has this low half. */
static inline uint64_t xg_widen(uint32_t sp, uint64_t near) {
  return near + (uint64_t)(int64_t)(int32_t)(sp - (uint32_t)near);
}

/* lanes.c */

/* Makes the thread's own stack a lane, unless it is. */
void xg_use_lanes(xg_thread_log *thread);
xg_lane *xg_take_lane(xg_thread_log *thread, xg_lane_kind kind, uint64_t time);
/* For a lane that has changed and has no runner: sees to its buffer, and makes it spare if nothing
 * needs it. */
void xg_put_lane_away(xg_lane *lane);
/* Makes a stack the thread's, and switches to the lane that runs on it. */
void xg_enter_stack(xg_thread_log *thread, xg_lane *stack, uint64_t time);
/* The same for the stack that it is on, once the activations have changed. */
void xg_enter_top_lane(xg_thread_log *thread, uint64_t time);
/* Without a word in the log. */
void xg_go_home(xg_thread_log *thread);
/* The lane's log, ready for writing, and taken from any other thread. The caller then calls
 * xg_begin_buffer for its own thread. */
xg_thread_log *xg_borrow_log(xg_thread_log *thread, xg_lane *lane, uint64_t time);
/* Tells a log that it was suspended from `since` to its `time`. */
void xg_add_suspension(xg_thread_log *log, uint64_t since);

/* routing.c */

/* For the low half that the thread's next event has. */
uint64_t xg_whole_sp(const xg_position *position, uint32_t sp);

/* stacks.c */

typedef struct {
  uint64_t sp;
  enum { XG_AT_ENTRY, XG_AT_EXIT, XG_AT_LANDING, XG_AT_SAMPLE } kind;
  xg_traced *function; /* of an entry or an exit */
} xg_sighting;

/* Switches to the stack that the thread has been seen on. */
void xg_find_stack(xg_thread_log *thread, xg_sighting seen, uint64_t time);
/* The lane of a new fiber, whose outermost stack pointer this is. */
xg_lane *xg_take_stack(xg_thread_log *thread, uint64_t sp, uint64_t time);
/* Whether fibers go on from where this one is. The last switch of a fiber looks like any other. */
bool xg_may_be_resumed(const xg_lane *fiber);

/* coroutines.c */

/* False if the event is still to be handled as a function's. */
bool xg_handle_coroutine_event(xg_thread_log *thread, const xg_raw_event *event,
                               const xg_traced *function, uint64_t time);
/* After that handling. */
void xg_follow_coroutine_jump(xg_thread_log *thread, const xg_raw_event *event, uint64_t time);
void xg_handle_creation(xg_thread_log *thread, uint64_t frame, uint64_t time);
/* Ends the activations at `sp` and deeper. */
void xg_end_activations(xg_thread_log *thread, uint32_t sp, uint64_t time);
/* The stack's activations lose their coroutines: those of one lane, or all if that is NULL. */
void xg_void_activations(xg_lane *stack, const xg_lane *lane);
/* Empties the list, without a switch. */
void xg_drop_activations(xg_lane *stack);

/* ends.c */

/* Forgets all calls, without a word in the log. */
void xg_drop_lanes(xg_lanes *lanes);

/* awaiting.c */

/* From here on the log's records are those of a new coroutine, and may move to its awaiter's. */
void xg_hold_records(xg_thread_log *log, xg_coroutine *coroutine);
/* For one that is about to be resumed: the coroutine that its frame points to, or NULL. */
xg_coroutine *xg_find_awaiter(const xg_thread_log *thread, const xg_coroutine *coroutine,
                              uint64_t time);
/* Moves it beneath `awaiter` if its records are still held, and can follow the awaiter's. They are
 * held no longer in any case. `awaiter` may be NULL. */
void xg_place_beneath(xg_thread_log *thread, xg_coroutine *coroutine, xg_coroutine *awaiter,
                      uint64_t time);

#endif

/* The inside of a thread's log. thread_log.c makes the buffers, marks.c handles the marks, frames.c
 * the function events, and thread_end.c the end. fast_path.c is frames.c for the usual case. */
#ifndef XG_RECORD_COLLECT_FRAMES_H
#define XG_RECORD_COLLECT_FRAMES_H

#include "record/collect/chain.h"
#include "record/collect/gaps/gaps.h"
#include "record/collect/lanes/position.h"

/* What it takes to write a frame's entry, which --min-duration puts off. */
typedef struct {
  uint64_t time, argument;
  xg_waits waited;
  char *label; /* with XG_FRAME_LABELLED */
  bool label_is_key;
  xg_coroutine *coroutine; /* with XG_FRAME_COROUTINE */
} xg_entry;

/* What an XG_MARK_CALLER says. */
typedef struct {
  uint64_t return_address; /* 0 if there was none */
  uint32_t jump_head;
  bool followed;
} xg_caller;

/* The time since a thread's last entry or exit. */
typedef struct {
  uint64_t running, calls, taken_out;
  uint64_t known_running, known_calls; /* that the top frame's function has been told of */
  uint32_t ticks;
} xg_counting_gap;

/* A buffer that has more is finished. */
enum { XG_BUFFER_BYTES = 48 << 10 };

/* So that a thread without ticks is known to be in one long call. */
enum { XG_LONGEST_PERIOD = 1024 };

struct xg_thread_log {
  xg_collector *collector;
  xg_buffer_head head;
  uint64_t serial, sequence;
  uint32_t generation;
  bool writing; /* collector->out is its own */

  /* The log of a fiber or a coroutine has its stack in this same form. See lanes/lanes.h.
   * A new field that belongs to the stack must be listed in move_stack there. */
  xg_position position;
  uint32_t lane_id;            /* which stands for the thread's id in the log; or 0 */
  xg_fdr_writer parked;        /* a buffer that it has begun, while collector->out is another's */
  xg_open_stack *parked_stack; /* before that one */
  size_t held_from;            /* the records from this byte on may yet move to another log; or 0 */

  xg_open_frame *frames; /* from index 1 */
  xg_entry *entries;
  size_t depth, capacity;
  size_t written; /* frames up to this depth are in the log, unless hidden */
  size_t foreign; /* the depth of the last frame that was so */
  size_t watched;
  uint64_t watched_since;
  GArray *blocks; /* of the stack as it was last listed */

  uint64_t time;         /* of its last function event */
  uint64_t written_time; /* of its last record */
  uint64_t not_own;      /* all ticks of preemption and of the tracer */
  xg_waits waited, told; /* sums: of all waits, and of those in the log */
  xg_waits gap;          /* since `time` */
  bool jumping;          /* the top frame has made a tail call, whose target is not known yet */
  bool needs_tick;       /* the next record must be later than the last */
  bool said_ending;      /* it has stored XG_MARK_ENDING */

  xg_caller caller;       /* of the next entry */
  xg_keyed counters;      /* by their indexes in the arena */
  GArray *counter_chunks; /* of uint32_t, or NULL */
  uint64_t settled_time;  /* `time`, when the counts were last settled */
  uint64_t woke_at;       /* when it was last blocked until, by the clock of its frames */
  xg_counting_gap counting_gap;
  uint32_t ticking_counters;
  uint32_t calls; /* timed and counted; they wrap around */
  bool has_unsettled_counts;

  GByteArray *payload;
  uint64_t argument;
  xg_entry_values *values;  /* or NULL */
  uint64_t slow_path_began; /* 0 once it has ended */
  uint64_t slow_path_ended;
  xg_gaps gaps;
  xg_thread_sample sample; /* the latest */
};

/* Stacks grow down, and the low half of a stack pointer wraps around. */
static inline bool xg_is_outer(uint32_t sp, uint32_t other) {
  return (int32_t)(sp - other) > 0;
}

/* 50 µs, which no interrupt takes. */
static inline int64_t xg_slow_ticks(const xg_collector *collector) {
  return (int64_t)(collector->ticks_per_second / 20000);
}

/* From a shorter gap the time of counting is not taken out, since its mark would cost too much. */
static inline uint64_t xg_shortest_counting_gap(const xg_collector *collector) {
  return (uint64_t)(collector->ticks_per_second * 2e-6);
}

static inline void xg_time_call(xg_traced *function, int64_t duration) {
  function->timed.calls++;
  function->timed.time += (uint64_t)MAX(duration, 0);
}

static inline bool xg_has_known_stack(const xg_thread_log *thread) {
  return thread->collector->listening && thread->generation == thread->collector->generation;
}

/* Whether the thread's events count. */
static inline bool xg_is_heeded(const xg_thread_log *thread) {
  const xg_collector *collector = thread->collector;
  return xg_has_known_stack(thread) && !collector->full &&
         (!collector->stop_time || thread->time + 1 < collector->stop_time);
}

/* thread_log.c */

/* Makes collector->out the thread's, unless it is. */
void xg_begin_buffer(xg_thread_log *thread);
/* Puts its buffer aside, unfinished. */
void xg_park_buffer(xg_thread_log *thread);
/* Starts collector->out with the thread's head and stack. */
void xg_start_output(xg_thread_log *thread, bool with_stack);
xg_buffer xg_describe_buffer(const xg_thread_log *thread);
/* For a log that is zeroed. */
void xg_begin_log(xg_thread_log *log, xg_collector *collector, xg_buffer_head head, size_t frames);
void xg_clear_log(xg_thread_log *log);

/* thread_end.c */

uint64_t xg_last_heard_of(const xg_thread_log *thread);

/* marks.c */

void xg_handle_mark(xg_thread_log *thread, const xg_raw_event *mark, uint64_t time);
/* Whether the mark needs one that another thread has still to give. */
bool xg_mark_must_wait(const xg_thread_log *thread, const xg_raw_event *mark);

/* probes/values.c */

void xg_handle_value(xg_thread_log *thread, uint32_t marked, uint64_t time);
void xg_forget_values(xg_entry_values *values);
void xg_free_values(xg_entry_values *values); /* accepts NULL */
/* For the top frame, which is not in the log yet. Takes over the label, which may be NULL. */
void xg_label_frame(xg_thread_log *thread, char *label, bool is_key);
void xg_drop_label(xg_thread_log *thread, size_t depth);

/* fast_path.c */

/* Handles events for as long as they are the usual ones, and returns the first that is not. */
const xg_raw_event *xg_fast_path(xg_thread_log *thread, const xg_raw_event *event,
                                 const xg_raw_event *end);

/* callers.c */

/* Its `caller` is 0 if the call came from untraced code. */
xg_call_site xg_find_direct_caller(const xg_collector *collector, uint32_t callee,
                                   xg_caller caller);
/* The counted calls between the top frame and the next entry. */
void xg_find_counted_callers(xg_thread_log *thread, uint32_t callee, xg_path *path);

/* long_calls.c */

/* For the frame that is about to be popped, if it took longer than xg_slow_ticks. `calls` is the
 * thread's. */
void xg_judge_long_call(const xg_thread_log *thread, xg_open_frame *frame, uint64_t duration,
                        uint32_t calls);

/* gaps/counting_cost.c */

void xg_count_in_gap(xg_thread_log *thread, uint32_t calls);
/* Adds running time to the gap, and returns how much more of the gap is the tracer's. */
uint64_t xg_take_out_counting(xg_thread_log *thread, uint64_t running);

/* counts.c */

void xg_handle_tick(xg_thread_log *thread, const xg_raw_event *tick, uint64_t time);
void xg_handle_single_count(xg_thread_log *thread, const xg_raw_event *call, uint64_t time);
void xg_hold_counter_chunk(xg_thread_log *thread, uint32_t chunk, uint64_t time);

/* frames.c */

/* For what happens beneath the top frame at `time`, without an entry or an exit. */
void xg_pass_time(xg_thread_log *thread, uint64_t time);
void xg_handle_function_event(xg_thread_log *thread, const xg_raw_event *event, uint64_t time);
/* Ends the frames at `sp` and deeper. */
void xg_handle_unwinding(xg_thread_log *thread, uint32_t sp, uint64_t time);
/* Ends those above `depth`. */
void xg_end_frames(xg_thread_log *thread, size_t depth, uint64_t time);
xg_open_frame *xg_push_frame(xg_thread_log *thread, uint32_t id, uint32_t sp, uint32_t flags);
/* Writes the entries that --min-duration has put off, up to that depth. */
void xg_write_entries(xg_thread_log *thread, size_t depth);
void xg_end_jump(xg_thread_log *thread);
void xg_end_calls_without_exits(xg_thread_log *thread, uint64_t time);
/* Writes the entries that --min-duration has put off, of the calls that are long enough at `time`.
 */
void xg_write_long_entries(xg_thread_log *thread, uint64_t time, const xg_waits *gap);
/* Writes that the open calls end at `time`, after the waits in `gap`. The thread does not change.
 */
void xg_write_thread_end(const xg_thread_log *thread, uint64_t time, const xg_waits *gap);
/* Replaces the stack by an array of xg_inherited, which may be NULL. */
void xg_inherit_frames(xg_thread_log *thread, const GArray *frames, uint64_t time);

/* list_frames.c */

/* A new reference to the frames that are open in the log. */
xg_open_stack *xg_list_frames(xg_thread_log *thread);

#endif

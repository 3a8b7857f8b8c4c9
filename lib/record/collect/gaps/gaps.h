/* What a thread did between two of its events: where samples found it, and when it waited.
 *
 * observations.c takes what was seen from outside, in turns with the thread's own events. waits.c
 * follows the kernel's switch records, and usage.c finds the waits that those do not tell.
 * samples.c unwinds stacks, and causes.c says what a wait was for. details.c writes the results
 * among the entries and exits. */
#ifndef XG_RECORD_COLLECT_GAPS_GAPS_H
#define XG_RECORD_COLLECT_GAPS_GAPS_H

#include "record/collect/thread_log.h"

/* As xg_fdr_place. */
typedef struct {
  uint32_t function;
  int32_t offset;
  size_t frame_count;
  uint32_t frames[];
} xg_place;

/* As xg_fdr_cause. */
typedef struct {
  uint64_t key;
  const char *call; /* NULL if the cause is not known */
  char *on;         /* owned; or NULL */
} xg_cause;

/* What is not in the log yet. */
typedef struct {
  enum { XG_HELD_WAIT, XG_HELD_SAMPLE, XG_HELD_RELEASE } type;
  bool in_recorder;
  xg_wait_kind kind;
  uint64_t start, length; /* a sample's length is its weight */
  xg_place *place;        /* owned; or NULL */
  xg_cause cause;
} xg_detail;

/* A counted call that the latest samples have all fallen in, for all that can be told. */
typedef struct {
  uint64_t fingerprint;
  uint64_t untold;       /* their weight, until the policy hears of it */
  uint64_t length;       /* from the first to the latest */
  uint32_t calls_before; /* the thread's, at its first sample */
} xg_sampled_call;

/* The kernel's sum of the times that a thread has stood in line for a processor. */
typedef struct {
  uint64_t time, nanoseconds;
} xg_delay;

enum { XG_FOLLOWED_CALLS = 16, XG_KEPT_DELAYS = 16, XG_THREAD_NAME_BYTES = 16 };

typedef struct {
  GArray *observations; /* of xg_observation, in order of time; or NULL */
  guint next;           /* the first that has not been handled */
  uint64_t observed;    /* the time of the last that was */
  GArray *details;      /* of xg_detail; or NULL */

  bool has_switches;  /* the kernel reports them */
  uint64_t off_since; /* 0 while the thread runs */
  xg_wait_kind off_kind;
  uint64_t exited;        /* when, or 0 */
  uint64_t slow_path_off; /* how much of this slow path has been put down to preemption */
  xg_place *asleep_in;    /* where it was found at the tick `asleep_at`; or NULL */
  xg_cause asleep_for;
  xg_wait_kind asleep_as; /* suspended, if that was on another stack */
  xg_place *loop_place;   /* where it last waited for events; or NULL */
  uint64_t asleep_at;

  xg_thread_usage usage;
  uint64_t usage_time; /* 0 if there has been none */
  /* Since then: the ticks off the processor that are accounted for, and the switches reported. */
  uint64_t explained, blockings, switches;

  const xg_process *process; /* borrowed; or NULL */
  xg_delay *delays;          /* the latest readings, oldest first; or NULL */
  size_t delay_count;
  uint64_t delay; /* that sum at the last usage, as far as it is known */
  bool knows_delay;
  uint64_t blocked_at, preempted_at; /* the latest of each, or 0 */
  uint64_t polled_at;

  char name[XG_THREAD_NAME_BYTES];
  xg_unsampled unsampled;
  xg_sampled_call *calls; /* XG_FOLLOWED_CALLS of them, outermost first; or NULL */
} xg_gaps;

/* observations.c */

void xg_gaps_clear(xg_gaps *gaps);
/* Handles those that came before an event. Returns the time that the event then has. */
uint64_t xg_observe_before_event(xg_thread_log *thread, uint64_t time);
/* The first event that the fast path must leave alone, as an observation may come before it. */
const xg_raw_event *xg_find_observed_event(const xg_thread_log *thread, const xg_raw_event *event,
                                           const xg_raw_event *end);

/* waits.c */

void xg_handle_switch(xg_thread_log *thread, const xg_observation *seen);
void xg_tell_policy_of_wait(const xg_collector *collector, const xg_place *place, uint64_t length);
/* Adds a wait that ended at `end` to the thread's gap. */
void xg_add_timed_wait(xg_thread_log *thread, xg_wait_kind kind, uint64_t length, uint64_t end);
void xg_end_slow_path(xg_thread_log *thread, uint64_t time);

/* usage.c */

/* The waits since the thread's last usage that nothing else has told of. */
xg_waits xg_find_untold_waits(const xg_thread_log *thread, xg_thread_usage now, uint64_t time);
/* For the usage that comes with a slow path's beginning, or later in it. */
void xg_handle_usage(xg_thread_log *thread, xg_thread_usage now, uint64_t time);

/* samples.c */

void xg_handle_sample(xg_thread_log *thread, const xg_sampled_stack *stack, uint64_t time);
void xg_handle_sleeper(xg_thread_log *thread, xg_sampled_stack *stack, uint64_t time);
xg_place *xg_place_of_call(xg_thread_log *thread, const xg_sampled_stack *stack);
/* For counted calls beneath the top frame. */
void xg_note_if_unsampled(xg_thread_log *thread);

/* causes.c */

xg_cause xg_find_cause(const xg_thread_log *thread, const xg_seen_call *call);
/* Gives the wait copies of these. `place` may be NULL. */
void xg_explain_wait(xg_detail *wait, const xg_cause *cause, const xg_place *place);
/* These two explain the latest waits. */
void xg_handle_waiting_call(xg_thread_log *thread, const xg_sampled_stack *stack);
void xg_handle_page_faults(xg_thread_log *thread, uint64_t faults, uint64_t since);
void xg_handle_waking_call(xg_thread_log *thread, const xg_sampled_stack *stack, uint64_t time);
void xg_name_thread(xg_thread_log *thread, const char *name);
void xg_write_thread_name(xg_thread_log *thread);

/* details.c */

/* Takes over what it owns. */
void xg_add_detail(xg_thread_log *thread, xg_detail detail);
void xg_forget_sleep(xg_gaps *gaps);
void xg_drop_details(xg_gaps *gaps);
/* For a tail call at `time` whose target has shown. What came since belongs to the jumper itself.
 */
void xg_keep_details_in_jumper(xg_gaps *gaps, uint64_t time);
/* Brings the log's sums of waits up to `waited`, and writes the details from before `time`. */
void xg_tell_waits(xg_thread_log *thread, const xg_waits *waited, uint64_t time);
/* The same for all details, with the waits in `gap` too. The thread does not change. */
void xg_write_last_waits(const xg_thread_log *thread, uint64_t time, const xg_waits *gap);

#endif

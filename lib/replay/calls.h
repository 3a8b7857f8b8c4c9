/* What matching makes of a piece of a trace: a batch of calls, which transforms change and reducers
 * add up. docs/architecture.md has a diagram. */
#ifndef XG_REPLAY_CALLS_H
#define XG_REPLAY_CALLS_H

#include "replay/details.h"
#include "support/error.h"

#include <stdint.h>

enum {
  XG_RECURSIVE = 1 << 0,      /* the same function is further down the stack */
  XG_GUESSED_CALLER = 1 << 1, /* it was taken for the target of an indirect jump */
  XG_GUESSED_END = 1 << 2,    /* an exception left it, or it was given the wait after its jump */
  XG_RECURSES = 1 << 3,       /* the same function was further up */

  XG_BEGAN_EARLIER = 1 << 4, /* an earlier batch had it as XG_GOES_ON */
  XG_GOES_ON = 1 << 5,       /* a later batch has its end; so far it has only a start */

  XG_OPEN = 1 << 6,       /* it gives no sample, since its start or end was not seen */
  XG_UNFINISHED = 1 << 7, /* open because tracing ended first; `duration` is its length so far */
  XG_MUTED = 1 << 8,      /* it does not count at all, and is only here as a caller */
  XG_WAIT = 1 << 9,       /* not a call, but a wait within its caller's self time */
  XG_UNTIMED = 1 << 10,   /* open, and how long it lasted is not known either */
  XG_ENCLOSING = 1 << 11, /* not a call, but a counted function's frame around timed calls */
  XG_DETAIL = 1 << 12,    /* an empty wait that holds the place of a detail */

  XG_NO_SAMPLE = XG_GOES_ON | XG_OPEN | XG_MUTED | XG_WAIT | XG_ENCLOSING,
  XG_NO_TIME = XG_GOES_ON | XG_UNTIMED | XG_MUTED | XG_WAIT, /* it adds to no self time or total */
  XG_DATA_SHIFT = 13, /* the bits from here number its xg_call_data in the batch, from 1 */
};

/* What a wait has in place of a function. The log has these numbers. */
typedef enum { XG_BLOCKED, XG_PREEMPTED, XG_IN_TRACER, XG_SUSPENDED, XG_WAIT_KINDS } xg_wait_kind;

/* Whether the call itself chose to wait. The analysis treats all such waits as blocking. */
static inline bool xg_is_voluntary(uint32_t kind) {
  return kind == XG_BLOCKED || kind == XG_SUSPENDED;
}

typedef struct {
  uint64_t duration;
  /* An untimed call has no self time. If it is not recursive, this holds its part of the function's
   * total instead: the time of the timed calls of that function above it. A wait has the number of
   * its detail here, from 1, until a step gives it another. */
  uint64_t self;
  uint32_t function, caller; /* numbers in the pass's registry; 0 is the root */
  uint32_t depth;            /* 1 for a thread's outermost call */
  uint32_t flags;
} xg_call;

/* Where a label came from. Of several, the first of the latest kind here counts. */
typedef enum {
  XG_UNLABELLED,
  XG_LABEL_OF_KEY, /* the value that joined a span, which gets no row */
  XG_LABEL_OF_ARGUMENT,
  XG_LABEL_OF_EVENT,
  XG_LABEL_OF_PROBE,
} xg_label_source;

/* What some calls carry. */
typedef struct {
  uint64_t argument; /* that XRay logged */
  uint64_t queued;   /* ticks, of a span */
  const char *label; /* NULL without one, and in a pass that needs none */
  xg_label_source source;
  bool has_argument;
} xg_call_data;

/* On the trace's own clock, whatever transforms do. */
typedef struct {
  uint64_t start, end;
} xg_times;

/* What one thread did during a stretch of the trace.
 *
 * Its calls are in the order that they began, so each is followed by its callees. The first is the
 * base: the topmost frame that was there throughout, of which only the function and depth are set.
 * Next come the frames above it that began earlier and end here. */
typedef struct {
  uint32_t thread_index; /* dense, from 0, within the input */
  uint32_t process, thread;
  bool is_lane; /* the thread is a fiber or a chain of coroutines */
  xg_call *calls;
  xg_times *times; /* parallel to the calls; NULL unless a step of the pass is `timed` */
  uint32_t count;
  uint32_t earlier; /* how many began earlier, with the base */
  uint32_t levels;  /* no call's xg_level reaches this */
  /* The indexes of the calls that go on, but for the base. Each is the caller of the next. */
  uint32_t *going_on;
  uint32_t going_on_count;
  /* The functions of the base and of the frames beneath it, each once. */
  const uint32_t *beneath;
  uint32_t beneath_count;
  bool nonrecursive; /* no call of it is XG_RECURSIVE or XG_UNTIMED */
} xg_strand;

typedef struct {
  xg_strand *strands; /* those of one thread are in order */
  size_t strand_count;
  size_t call_count;     /* at least those of all strands together */
  uint32_t levels;       /* the most of any strand */
  size_t function_count; /* every function's number is below this */
  const xg_call_data *data;
  xg_log_detail *details;
  uint32_t *detail_frames; /* the functions that they refer to */
  bool has_details;        /* or counted frames */
  const char *texts;
  bool has_blocking;
  bool has_causes; /* waits with a detail, releases or names */
  /* What a filter's patterns match, by function, or NULL; and the depth that it cuts stacks at. */
  const uint8_t *marks;
  uint32_t depth_limit;
} xg_batch;

/* For a call that has XG_DETAIL. */
static inline xg_log_detail *xg_detail_of(const xg_batch *batch, const xg_call *call) {
  return &batch->details[call->self];
}

static inline uint32_t *xg_frames_of(const xg_batch *batch, const xg_log_detail *detail) {
  return batch->detail_frames ? batch->detail_frames + detail->first_frame : NULL;
}

#define XG_EACH_STRAND(each, batch)                                                                \
  for (xg_strand * (each) = (batch)->strands; (each) < (batch)->strands + (batch)->strand_count;   \
       (each)++)

/* How far above the base a call is. */
static inline uint32_t xg_level(const xg_strand *strand, const xg_call *call) {
  return call->depth - strand->calls->depth;
}

static inline xg_times xg_times_of(const xg_strand *strand, const xg_call *call) {
  return strand->times[call - strand->calls];
}

/* NULL if it has none, or goes on. */
static inline const xg_call_data *xg_data_of(const xg_batch *batch, const xg_call *call) {
  const uint32_t number = call->flags >> XG_DATA_SHIFT;
  return number ? &batch->data[number - 1] : NULL;
}

/* Goes through a strand in the order of time: `enter` for each call that begins in it, and `leave`
 * for each that ends. Waits get both. `path` has room for the strand's levels. */
typedef struct {
  xg_error *(*enter)(void *context, const xg_strand *strand, const xg_call *call);
  xg_error *(*leave)(void *context, const xg_strand *strand, const xg_call *call);
  void *context;
} xg_walker;

static inline xg_error *xg_walk(const xg_strand *strand, const xg_call **path, xg_walker walker) {
  uint32_t height = 0;
  xg_error *error = NULL;
  for (uint32_t i = 1; i <= strand->count && !error; i++) {
    const xg_call *call = &strand->calls[i];
    uint32_t level = i < strand->count ? xg_level(strand, call) : strand->going_on_count + 1;
    for (; height >= level && !error; height--)
      error = walker.leave(walker.context, strand, path[height]);
    if (i == strand->count || error)
      break;
    path[++height] = call;
    if (i >= strand->earlier)
      error = walker.enter(walker.context, strand, call);
  }
  return error;
}

#endif

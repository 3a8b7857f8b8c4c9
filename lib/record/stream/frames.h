/* The inside of a scribe: scribe.c takes what the recorder says, frames.c the calls, and plain.c
 * the great majority of those, which need few of its rules. */
#ifndef XG_RECORD_STREAM_FRAMES_H
#define XG_RECORD_STREAM_FRAMES_H

#include "record/stream/scribe.h"

enum {
  XG_FRAME_JUMPED = 1 << 0,    /* in the log, where it ends with the frame above it */
  XG_FRAME_TARGET = 1 << 1,    /* of the jump of the frame beneath it */
  XG_FRAME_INHERITED = 1 << 2, /* its entry was not seen */
  XG_FRAME_HIDDEN = 1 << 3,    /* it is never written */
  XG_FRAME_WATCHED = 1 << 4,
  XG_FRAME_PART = 1 << 5,
  XG_FRAME_ARGUMENT = 1 << 6,
  XG_FRAME_FOREIGN = 1 << 7, /* the first on another stack, as a signal handler's */
};

typedef struct {
  uint64_t own_start; /* by a clock that stands still for the tracer and the scheduler */
  uint32_t id, place;
  uint16_t return_bits, chain;
  uint32_t flags;
} xg_open_frame;

/* What it takes to write a frame's entry, which --min-duration puts off. */
typedef struct {
  uint64_t time, argument;
  xg_waits waited;
} xg_entry;

struct xg_scribe {
  xg_script *script;
  xg_buffer_head head;
  uint64_t serial, sequence;
  uint32_t generation;
  bool writing; /* script->out is its own */

  xg_open_frame *frames; /* from index 1 */
  xg_entry *entries;
  size_t depth, capacity;
  size_t written; /* frames up to this depth are in the log, unless hidden */
  size_t foreign; /* the depth of the last frame that was so */
  size_t watched;
  uint64_t watched_since;

  uint64_t time;         /* of its last function event */
  uint64_t written_time; /* of its last record */
  uint64_t not_own;
  xg_waits waited, told; /* sums: of all waits, and of those in the log */
  xg_waits gap;          /* since `time` */
  bool jumping;          /* the top frame has made a tail call, to we know not where */
  bool needs_tick;       /* the next record must be later than the last */

  GByteArray *payload;
  uint64_t argument;
  uint64_t detour_began; /* 0 once it has ended */
  uint64_t detour_ended;
  xg_reading reading;
  uint64_t reading_time, long_detours;
  xg_thread_sample sample; /* the latest */
};

static inline uint64_t xg_time_near(uint64_t stamp, uint64_t near) {
  return near +
         (uint64_t)((int64_t)((stamp | UINT16_MAX) - (near << XG_STAMP_SHIFT)) >> XG_STAMP_SHIFT);
}

/* Stacks grow down, and places wrap around. */
static inline bool xg_is_beneath(uint32_t place, uint32_t other) {
  return (int32_t)(place - other) > 0;
}

/* For the entry that follows a frame's tail exit. The same place and return address mean a jump, or
 * the same call once more. */
static inline bool xg_is_target(const xg_functions *functions, const xg_open_frame *top,
                                const xg_raw_event *entry) {
  if (top->place != entry->place ||
      (top->return_bits != (uint16_t)entry->stamp && !(top->flags & XG_FRAME_INHERITED)))
    return false;
  const uint32_t id = entry->head >> 4;
  xg_traced *from = xg_traced_of(functions, top->id);
  if (from->jumped_to != id) {
    from->jumped_to = id;
    from->jump = xg_functions_jump(functions, top->id, id);
  }
  return from->jump == XG_DIRECT_JUMP ||
         (from->jump == XG_POSSIBLE_JUMP && (top - top->chain)->id != id);
}

/* 50 µs, which no interrupt takes. */
static inline int64_t xg_slow_ticks(const xg_script *script) {
  return (int64_t)(script->ticks_per_second / 20000);
}

static inline void xg_time_call(xg_traced *function, int64_t duration, int64_t slow) {
  function->time += (uint64_t)MAX(duration, 0);
  function->slow_time += duration > slow ? (uint64_t)duration : 0;
}

/* Takes events for as long as they are the usual ones, and returns the first that is not. */
const xg_raw_event *xg_take_plain_events(xg_scribe *scribe, const xg_raw_event *event,
                                         const xg_raw_event *end);
void xg_take_function_event(xg_scribe *scribe, const xg_raw_event *event, uint64_t time);
/* Ends the frames at `place` and above it. */
void xg_take_unwinding(xg_scribe *scribe, uint32_t place, uint64_t time);
void xg_end_jump(xg_scribe *scribe);
/* Writes the entries that --min-duration has put off, of the calls that are long enough at `time`.
 */
void xg_write_long_entries(xg_scribe *scribe, uint64_t time, const xg_waits *gap);
/* Writes that the open calls end at `time`, after the waits in `gap`. The scribe does not change.
 */
void xg_write_thread_end(const xg_scribe *scribe, uint64_t time, const xg_waits *gap);
/* Replaces the stack by an array of xg_inherited. */
void xg_inherit_frames(xg_scribe *scribe, const GArray *frames, uint64_t time);
/* The ids of the frames that are open in the log. */
void xg_list_frames(const xg_scribe *scribe, GArray *ids);

#endif

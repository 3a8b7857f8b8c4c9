/* What trace readers hand to the replay: pieces of events, in order within each thread. */
#ifndef XG_REPLAY_EVENTS_H
#define XG_REPLAY_EVENTS_H

#include "profile/profile.h"
#include "replay/details.h"
#include "support/containers/array.h"

/* A longer chain of tail calls is a loop, and would grow a stack that the program never had. */
enum { XG_LONGEST_CHAIN = 256 };

/* In an id of our recorder's log: the frame is that of a counted function, and is no call. */
enum { XG_COUNTED_FRAME = 1 << 23 };

/* The first four have XRay's own numbers. */
typedef enum {
  XG_ENTER,
  XG_EXIT,
  XG_TAIL_EXIT,
  XG_ENTER_WITH_ARGUMENT,
  XG_ARGUMENT, /* of the XG_ENTER_WITH_ARGUMENT before it, if that has the same id */
  XG_CUSTOM_EVENT,
  XG_TYPED_EVENT,
  /* Our recorder's marks. The first three say what the thread's stack is from here on. */
  XG_STACK_BEGINS,
  XG_STACK_FRAME, /* outermost first */
  XG_STACK_ENDS,  /* its time is that of the thread's end, if the mark tells of that; else 0 */
  XG_WAITED,      /* since the last record: `id` is an xg_wait_kind, and `time` how long */
  XG_DETAILED,    /* `id` is an index into the piece's details, and `time` that detail's */
} xg_event_kind;

typedef struct {
  uint16_t payload_type; /* of a typed event */
  uint8_t cpu;           /* the low byte; see xg_stretch */
  uint8_t kind;
  uint32_t id;   /* the function, never 0; for a custom or typed event, its index in `payloads` */
  uint64_t time; /* for XG_ARGUMENT, the argument's value */
} xg_event;

/* Whether it is an entry or an exit. */
static inline bool xg_is_timed(const xg_event *event) {
  return event->kind <= XG_ENTER_WITH_ARGUMENT;
}

/* Consecutive events of one thread. The times of its entries and exits never fall. */
typedef struct {
  uint32_t process, thread;
  uint32_t first, count; /* in the piece's events */
  uint8_t cpu_high;      /* the high byte of each event's CPU number */
  bool muted;            /* another input has these calls too, so they only build up the stack */
} xg_stretch;

typedef struct {
  xg_event *events;
  size_t event_count, event_capacity;
  xg_stretch *stretches;
  size_t stretch_count, stretch_capacity;
  uint64_t latest;     /* the time that the last stretch has reached */
  GPtrArray *payloads; /* of GBytes; NULL until the first */
  XG_LIST(xg_log_detail) details;
  XG_LIST(uint32_t) frames; /* the ids that the details refer to */
  XG_LIST(char) texts;      /* likewise; each ends in a 0 */

  /* For the reader: the piece of input that it claimed, and room for its bytes. */
  uint64_t input_start, input_end;
  uint8_t *bytes;
  size_t byte_capacity;
  uint64_t cut_records;
} xg_piece;

/* A good size for the pieces of readers that add events one by one. */
enum { XG_PIECE_EVENTS = 8192 };

/* Appends an event, and starts a stretch if need be. */
xg_error *xg_piece_add(xg_piece *piece, uint32_t process, uint32_t thread, uint16_t cpu,
                       xg_event event);
/* For readers that write the events themselves. */
xg_error *xg_piece_start_stretch(xg_piece *piece, xg_stretch stretch);
/* The same, unless the last stretch is of that thread and kind, and has not passed `time`. */
xg_error *xg_piece_continue_stretch(xg_piece *piece, xg_stretch stretch, uint64_t time);
/* The first address from `room` on that has the same position in a cache line as the file offset.
 * The kernel then copies several times faster. */
uint8_t *xg_align_like(void *room, uint64_t file_offset);
/* Room in `bytes` for reading `size` bytes from that offset of a file, or NULL. */
uint8_t *xg_piece_room(xg_piece *piece, uint64_t file_offset, size_t size);
/* Stores a copy of an event's payload, and returns the id for the event. */
uint32_t xg_piece_add_payload(xg_piece *piece, const void *bytes, size_t size);
/* Empties the piece and keeps its memory. */
void xg_piece_reset(xg_piece *piece);
void xg_piece_clear(xg_piece *piece);

typedef struct {
  uint64_t first, last;
} xg_span;

typedef struct xg_trace xg_trace;

typedef struct {
  /* Goes back to the start. Called before every pass, the first too. */
  xg_error *(*rewind)(xg_trace *trace);
  /* Takes the next piece of input, one thread at a time. Sets *more to false at the end, where
   * the piece is ignored. A reader without `decode` fills the piece here. */
  xg_error *(*claim)(xg_trace *trace, xg_piece *piece, bool *more);
  /* Optional. Turns a claimed piece into events, on many threads at once. */
  xg_error *(*decode)(const xg_trace *trace, xg_piece *piece);
  /* Optional. Sees the decoded pieces in order, and may trim their stretches. */
  xg_error *(*settle)(xg_trace *trace, xg_piece *piece);
  /* Optional. Mutes what each of several traces of this format has from an earlier one, by a fork.
   * Traces of other formats are among them. */
  xg_error *(*mute_inherited)(xg_trace *const *traces, size_t count);
  /* Releases the reader's struct, which begins with the xg_trace. */
  void (*close)(xg_trace *trace);
} xg_trace_methods;

typedef enum { XG_BASIC_MODE, XG_FDR_MODE, XG_NOT_XRAY } xg_trace_mode;

struct xg_trace {
  const xg_trace_methods *methods;
  const char *name; /* for messages; the loader sets it */
  xg_trace_mode mode;
  uint16_t version;
  bool constant_tsc, nonstop_tsc;
  uint64_t ticks_per_second;
  uint64_t true_ticks_per_second; /* if the records themselves contradict that; else 0 */
  /* For traces that carry names: g_strdup'ed names by GUINT_TO_POINTER(id), complete for an id
   * once a piece has used it. The reader owns the table. */
  GHashTable *names;
  /* What the reader dropped in the current pass; zeroed before `rewind`. */
  xg_anomalies dropped;
  /* Progress, in any unit: `claim` advances the position towards the length. */
  uint64_t position, length;
  unsigned piece_halvings; /* for fuzzing, so that a small input has many pieces */
  xg_recording recording;  /* whoever closes the trace clears it */
  bool times_open_calls;   /* the pass sets it: the recording does, and it is not read raw */
  /* What the first pass found. */
  bool surveyed;
  xg_span span;
  uint64_t digest;
};

static inline size_t xg_piece_size(const xg_trace *trace, size_t usual) {
  return usual >> trace->piece_halvings;
}

#endif

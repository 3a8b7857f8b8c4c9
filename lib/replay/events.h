/* What trace readers hand to the replay: batches of events, in order within each thread. */
#ifndef XG_REPLAY_EVENTS_H
#define XG_REPLAY_EVENTS_H

#include "profile/profile.h"

/* The first four have XRay's own numbers. */
typedef enum {
  XG_ENTER,
  XG_EXIT,
  XG_TAIL_EXIT,
  XG_ENTER_WITH_ARGUMENT,
  XG_ARGUMENT, /* of the XG_ENTER_WITH_ARGUMENT before it, if that has the same id */
  XG_CUSTOM_EVENT,
  XG_TYPED_EVENT,
} xg_event_kind;

typedef struct {
  uint16_t payload_type; /* of a typed event */
  uint8_t cpu;           /* the low byte; see xg_run */
  uint8_t kind;
  uint32_t id;   /* the function, never 0; for a custom or typed event, its index in `payloads` */
  uint64_t time; /* for XG_ARGUMENT, the argument's value */
} xg_event;

/* Consecutive events of one thread. */
typedef struct {
  uint32_t process, thread;
  uint32_t first, count; /* in the batch's events */
  uint8_t cpu_high;      /* the high byte of each event's CPU number */
  bool muted;            /* another input has these calls too, so they only build up the stack */
} xg_run;

typedef struct {
  xg_event *events;
  size_t event_count, event_capacity;
  xg_run *runs;
  size_t run_count, run_capacity;
  GPtrArray *payloads; /* of GBytes; NULL until the first */

  /* For the reader: the piece of input that it claimed, and room for its bytes. */
  uint64_t piece_start, piece_end;
  uint8_t *bytes;
  size_t byte_capacity;
  uint64_t cut_records;
} xg_batch;

/* A good size for the batches of readers that add events one by one. */
enum { XG_BATCH_EVENTS = 8192 };

/* Appends an event, and starts a run if the thread changed. */
xg_error *xg_batch_add(xg_batch *batch, uint32_t process, uint32_t thread, uint16_t cpu,
                       xg_event event);
/* For readers that write the events themselves. */
xg_error *xg_batch_start_run(xg_batch *batch, xg_run run);
/* The same, unless the last run is of that thread and kind. */
xg_error *xg_batch_continue_run(xg_batch *batch, xg_run run);
/* Room in `bytes` for reading `size` bytes from that offset of a file, or NULL. */
uint8_t *xg_batch_room(xg_batch *batch, uint64_t file_offset, size_t size);
/* Stores a copy of an event's payload, and returns the id for the event. */
uint32_t xg_batch_add_payload(xg_batch *batch, const void *bytes, size_t size);
/* Empties the batch and keeps its memory. */
void xg_batch_reset(xg_batch *batch);
void xg_batch_clear(xg_batch *batch);

typedef struct xg_trace xg_trace;

typedef struct {
  /* Goes back to the start. Called before every pass, the first too. */
  xg_error *(*rewind)(xg_trace *trace);
  /* Takes the next piece of input, one thread at a time. Sets *more to false at the end, where
   * the batch is ignored. A reader without `decode` fills the batch here. */
  xg_error *(*claim)(xg_trace *trace, xg_batch *batch, bool *more);
  /* Optional. Turns a claimed piece into events, on many threads at once. */
  xg_error *(*decode)(const xg_trace *trace, xg_batch *batch);
  /* Optional. Sees the decoded batches in order, and may trim their runs. */
  xg_error *(*settle)(xg_trace *trace, xg_batch *batch);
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
  /* For traces that carry names: g_strdup'ed names by GUINT_TO_POINTER(id), complete for an id
   * once a batch has used it. The reader owns the table. */
  GHashTable *names;
  /* What the reader dropped in the current pass; zeroed before `rewind`. */
  xg_anomalies dropped;
  /* Progress, in any unit: `claim` advances the position towards the extent. */
  uint64_t position, extent;
  /* The replay keeps the first time here, once a pass has found it. */
  bool has_origin;
  uint64_t origin;
};

#endif

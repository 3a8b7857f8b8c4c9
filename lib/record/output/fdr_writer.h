/* Writes FDR logs of version 5, with our marks. */
#ifndef XG_RECORD_OUTPUT_FDR_WRITER_H
#define XG_RECORD_OUTPUT_FDR_WRITER_H

#include "profile/recording.h"
#include "replay/calls.h"

typedef struct {
  uint64_t of[XG_WAIT_KINDS];
} xg_waits;

typedef struct {
  uint32_t pid, tid;
  uint64_t order; /* stands in the place of the wall-clock time */
  uint64_t ticks;
} xg_buffer_head;

/* One buffer in the making. Zeroed is empty; release `bytes` with g_free. */
typedef struct {
  uint8_t *bytes;
  size_t size, capacity;
  uint64_t ticks;       /* of its last record */
  uint64_t first_ticks; /* of its first call, return or stack, or 0 */
  bool has_calls;
  size_t details_at, details_end; /* the last mark of details, which grows while nothing follows */
} xg_fdr_writer;

/* Where a thread was. No id here has XG_COUNTED_FRAME. */
typedef struct {
  const uint32_t *frames; /* the counted frames above the top timed one, outermost first */
  size_t frame_count;
  uint32_t function; /* the innermost traced function, or 0 if that or the offset is not known */
  /* From that function's start to the instruction. In untraced code, to any byte of the call. */
  int32_t offset;
} xg_fdr_place;

/* What a blocked wait was for. */
typedef struct {
  uint64_t key;     /* that a release of the same thing has too, or 0 */
  const char *call; /* the system call's name, or "page fault" */
  const char *on;   /* a symbol, an address, a path or the like; may be empty */
} xg_fdr_cause;

enum { XG_BUFFER_HEAD_BYTES = 80 };

/* `head` is as xg_function_head makes it, and `delta` the ticks since the last record. */
static inline uint64_t xg_fdr_function_record(uint32_t head, uint64_t delta) {
  return delta << 32 | head;
}

void xg_fdr_begin(xg_fdr_writer *out, xg_buffer_head head);
/* Makes room for `size` more bytes. */
void xg_fdr_reserve(xg_fdr_writer *out, size_t size);
void xg_fdr_set_time(xg_fdr_writer *out, uint64_t ticks);
/* A time never lies before that of the last record. */
void xg_fdr_function(xg_fdr_writer *out, unsigned kind, uint32_t id, uint64_t ticks);
/* Adds another writer's records, which span `length` ticks, as if they began at `start`. */
void xg_fdr_splice(xg_fdr_writer *out, const uint8_t *records, size_t size, uint64_t start,
                   uint64_t length);
void xg_fdr_argument(xg_fdr_writer *out, uint64_t argument);
void xg_fdr_custom_event(xg_fdr_writer *out, const GByteArray *payload);
void xg_fdr_typed_event(xg_fdr_writer *out, uint16_t type, const void *payload, size_t size);
void xg_fdr_stack(xg_fdr_writer *out, const uint32_t *ids, size_t count);
/* Writes nothing if all are 0. */
void xg_fdr_waits(xg_fdr_writer *out, const xg_waits *waits);
/* The next four belong to the timed frame that is on top at this point of the thread's records. */

/* `caller` is that frame, a counted function beneath it, or 0 for the root. Unless it is `placed`,
 * the calls were made at some earlier point of the thread. */
void xg_fdr_count(xg_fdr_writer *out, uint32_t caller, uint32_t callee, uint64_t calls,
                  bool placed);
/* `weight` is the running time that the sample stands for, in ticks. */
void xg_fdr_sample(xg_fdr_writer *out, uint64_t ticks, uint64_t weight, bool in_recorder,
                   const xg_fdr_place *place);
/* A wait that began at the tick `start`. `place` and `cause` are NULL if they are not known. */
void xg_fdr_wait(xg_fdr_writer *out, xg_wait_kind kind, uint64_t start, uint64_t length,
                 const xg_fdr_place *place, const xg_fdr_cause *cause);
/* At that tick the thread set about waking those that wait with that key. */
void xg_fdr_release(xg_fdr_writer *out, uint64_t ticks, uint64_t key, const xg_fdr_place *place);
/* Of the top frame. A key is the value that joined a span. */
void xg_fdr_label(xg_fdr_writer *out, const char *label, bool is_key);
void xg_fdr_thread_name(xg_fdr_writer *out, const char *name);

/* The thread's open calls last until `ticks`, and no further. */
void xg_fdr_thread_end(xg_fdr_writer *out, uint64_t ticks);
/* Sets the buffer's size. */
void xg_fdr_end(xg_fdr_writer *out);

/* These write whole things to a log. */
void xg_fdr_write_header(FILE *log);
/* Puts our best measure of the counter's rate in the header of any XRay log, which must be flushed.
 * Ours is rough at first, and XRay's runtime states the processor's highest clock rate instead. */
void xg_fdr_correct_rate(FILE *log);
void xg_fdr_write_recording(FILE *log, const xg_recording *recording);
/* `missing` is how many ticks the log lacks of that thread, just before the stack. */
void xg_fdr_write_stack(FILE *log, xg_buffer_head head, uint64_t missing, const uint32_t *ids,
                        size_t count);

#endif

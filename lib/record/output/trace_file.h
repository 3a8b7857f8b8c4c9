/* A trace while it is being written, as OUTPUT.PID-NUMBER.part. It has names beside it and says
 * that it is cut, so whatever ends us, what has been written can be opened. */
#ifndef XG_RECORD_OUTPUT_TRACE_FILE_H
#define XG_RECORD_OUTPUT_TRACE_FILE_H

#include "record/output/allowance.h"
#include "record/output/publish.h"
#include "record/output/ring.h"

/* Zeroed is closed. */
typedef struct {
  xg_staged staged;
  xg_allowance *allowance;
  uint64_t size;
  uint64_t whole; /* the size at which it last ended with a whole buffer on disk */
  bool has_calls, whole_has_calls;
  bool failed;       /* a write did, so only accounts are added */
  const char *cause; /* of that, or else of the end of its room */
  guint named;       /* how many objects its names have */
  uint64_t checkpoint_size;
  gint64 next_checkpoint;
} xg_trace_file;

xg_error *xg_trace_file_open(xg_trace_file *file, const char *output, uint32_t number,
                             xg_allowance *allowance);
/* Removes it, unless it has been handed over. */
void xg_trace_file_close(xg_trace_file *file);
uint64_t xg_trace_file_room(xg_trace_file *file);

void xg_trace_file_add(xg_trace_file *file, const xg_buffer *buffer);
void xg_trace_file_add_excerpt(xg_trace_file *file, xg_excerpt *excerpt);
/* A reader believes the last account. */
void xg_trace_file_describe(xg_trace_file *file, const xg_recording *account);
void xg_trace_file_flush(xg_trace_file *file);
/* Drops all that follows the first `size` bytes, which end with a whole buffer. */
void xg_trace_file_rewind(xg_trace_file *file, uint64_t size);

/* True now and then, if it has grown. */
bool xg_trace_file_wants_checkpoint(xg_trace_file *file);
/* Names without source lines, unless it has them for all those objects. */
void xg_trace_file_save_names(xg_trace_file *file, const char *program, GArray *members);
void xg_trace_file_hand_over(xg_trace_file *file, xg_finished_trace *trace);

#endif

#include "record/output/trace_file.h"

#include "record/output/names.h"

#include <errno.h>
#include <stdio_ext.h>
#include <unistd.h>

enum {
  LEAST_USEFUL_BYTES = 32 << 10,
  MOST_UNFLUSHED_BYTES = 1 << 20,
  CHECKPOINT_MICROSECONDS = 1000000
};

static void set_size(xg_trace_file *file, uint64_t size) {
  file->allowance->used += size - file->size;
  file->size = size;
}

void xg_trace_file_rewind(xg_trace_file *file, uint64_t size) {
  FILE *log = file->staged.file;
  __fpurge(log);
  clearerr(log);
  if (ftruncate(fileno(log), (off_t)size) == 0)
    fseeko(log, (off_t)size, SEEK_SET);
  set_size(file, file->whole = size);
}

/* Goes back to the last whole buffer, so that the file stays a valid log. */
static void fail(xg_trace_file *file) {
  if (!file->failed)
    file->cause = xg_cause_of_failed_write(errno);
  file->failed = true;
  file->has_calls = file->whole_has_calls;
  xg_trace_file_rewind(file, file->whole);
}

void xg_trace_file_flush(xg_trace_file *file) {
  if (ferror(file->staged.file) || fflush(file->staged.file) != 0)
    fail(file);
  file->whole = file->size;
  file->whole_has_calls = file->has_calls;
}

/* For what was written by other means than xg_trace_file_add. */
static void measure_and_flush(xg_trace_file *file) {
  if (!ferror(file->staged.file))
    set_size(file, (uint64_t)ftello(file->staged.file));
  xg_trace_file_flush(file);
}

xg_error *xg_trace_file_open(xg_trace_file *file, const char *output, uint32_t number,
                             xg_allowance *allowance) {
  *file = (xg_trace_file){.allowance = allowance};
  xg_error *error = xg_open_part(output, number, &file->staged);
  if (error)
    return error;
  xg_fdr_write_header(file->staged.file);
  measure_and_flush(file);
  return xg_trace_file_room(file) < LEAST_USEFUL_BYTES ? xg_fail("%s", file->cause) : NULL;
}

void xg_trace_file_close(xg_trace_file *file) {
  xg_close_part(&file->staged);
  *file = (xg_trace_file){0};
}

uint64_t xg_trace_file_room(xg_trace_file *file) {
  return file->failed ? 0
                      : xg_allowance_room(file->allowance, fileno(file->staged.file), file->size,
                                          &file->cause);
}

void xg_trace_file_add(xg_trace_file *file, const xg_buffer *buffer) {
  if (file->failed)
    return;
  const bool written = fwrite(buffer->bytes, buffer->size, 1, file->staged.file) == 1;
  set_size(file, file->size + buffer->size);
  file->has_calls |= buffer->has_calls;
  if (!written)
    fail(file);
  else if (file->size - file->whole > MOST_UNFLUSHED_BYTES)
    xg_trace_file_flush(file);
}

void xg_trace_file_add_excerpt(xg_trace_file *file, xg_excerpt *excerpt) {
  excerpt->log = file->staged.file;
  for (bool more = true; more && !file->failed;) {
    more = xg_excerpt_write(excerpt, MOST_UNFLUSHED_BYTES);
    file->has_calls |= excerpt->has_calls;
    measure_and_flush(file);
  }
}

void xg_trace_file_describe(xg_trace_file *file, const xg_recording *account) {
  xg_trace_file_flush(file);
  xg_fdr_write_recording(file->staged.file, account);
  measure_and_flush(file);
  file->checkpoint_size = file->size;
}

bool xg_trace_file_wants_checkpoint(xg_trace_file *file) {
  const gint64 now = g_get_monotonic_time();
  if (!file->has_calls || file->size == file->checkpoint_size || now < file->next_checkpoint)
    return false;
  file->next_checkpoint = now + CHECKPOINT_MICROSECONDS;
  return true;
}

void xg_trace_file_save_names(xg_trace_file *file, const char *program, GArray *members) {
  if (file->named == members->len)
    return;
  file->named = members->len;
  const xg_names_source source = {program, members, &(xg_index){0}, NULL, NULL};
  xg_save_early_names(file->staged.file, file->staged.temporary, &source);
}

void xg_trace_file_hand_over(xg_trace_file *file, xg_finished_trace *trace) {
  trace->file = file->staged;
  trace->size = file->size;
  file->staged = (xg_staged){0};
}

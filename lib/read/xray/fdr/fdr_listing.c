/* LLVM gets one buffer at a time, so that a damaged one does not hide those after it. */
#include "read/xray/fdr/fdr_listing.h"

#include "read/xray/fdr/fdr_index.h"
#include "read/xray/fdr/fdr_records.h"
#include "read/xray/header.h"
#include "support/bytes.h"
#include "support/text/text.h"
#include "llvm/fdr_dump.h"

#include <stdlib.h>
#include <string.h>

static void write_lines(void *out, const char *text, size_t size) {
  for (const char *end = text + size; text < end;) {
    size_t length = strcspn(text, "\n");
    char *piece = g_strndup(text, length), *printable = xg_printable(piece);
    fputs(printable, out);
    g_free(printable);
    g_free(piece);
    text += length;
    if (text < end)
      fputs(*text++ ? "\n" : "\\x00", out);
  }
}

static xg_error *check_header(const xg_input *input) {
  xg_xray_header header;
  if (!xg_xray_header_read(input, &header) || !header.fdr_records)
    return xg_fail("not an FDR log; see the records of other traces with xgraph convert -f yaml");
  if (header.big_endian)
    return xg_fail("LLVM cannot dump a big-endian log");
  return xg_xray_header_require(input, &header);
}

static xg_error *find_buffer_end(const char *log, size_t size, size_t start, size_t *end) {
  uint64_t length = xg_load64(log + 16, false);
  if (xg_load16(log, false) > 1) {
    if (log[start] != XG_FDR_EXTENTS || size - start < XG_FDR_METADATA_BYTES)
      return xg_fail("byte %zu: no buffer starts here, so the log is damaged or cut short", start);
    length = XG_FDR_METADATA_BYTES + MIN(xg_load64(log + start + 1, false), size);
  } else if (length < XG_FDR_METADATA_BYTES) {
    return xg_fail("byte 16: the header gives buffers no room, so the log is damaged");
  }
  *end = start + MIN(length, size - start);
  return NULL;
}

static xg_error *dump_buffers(const char *log, size_t size, bool verify, xg_notes *notes,
                              FILE *out) {
  xg_llvm_fdr_dump dump = {xg_load16(log, false), verify, write_lines, out};
  xg_error *error = NULL;
  size_t unfinished = 0;
  for (size_t start = XG_XRAY_HEADER_BYTES, end = 0; start < size && !error; start = end) {
    error = find_buffer_end(log, size, start, &end);
    char *reason = error ? NULL : xg_llvm_dump_fdr_buffer(&dump, log, start, end);
    if (reason && verify)
      error = xg_fail("the buffer at byte %zu: %s", start, g_strchomp(reason));
    else if (reason && !unfinished++)
      xg_note(notes, "skipped the rest of the buffer at byte %zu: %s", start, g_strchomp(reason));
    free(reason);
  }
  if (unfinished > 1)
    xg_note(notes, "LLVM could not finish %zu buffers in all", unfinished);
  return error;
}

/* Any damage is for the listing to report. */
static void note_loss(const xg_input *input, xg_notes *notes) {
  xg_xray_header header;
  xg_fdr_index index = {0};
  xg_recording recording = {0};
  if (xg_xray_header_read(input, &header))
    xg_error_free(xg_fdr_index_build(input, &header, &index, &recording));
  xg_note_loss(notes, input->name, recording.lost);
  xg_recording_clear(&recording);
  xg_fdr_index_clear(&index);
}

xg_error *xg_list_fdr_records(xg_input *input, bool verify, xg_notes *notes, FILE *out) {
  xg_error *error = check_header(input);
  if (!error)
    error = xg_input_complete(input, SIZE_MAX);
  if (error)
    return error;
  note_loss(input, notes);
  GError *cause = NULL;
  GMappedFile *file = g_mapped_file_new_from_fd(input->fd, FALSE, &cause);
  if (!file)
    return xg_fail_glib(cause);
  const char *log = g_mapped_file_get_contents(file) + input->base;
  error = dump_buffers(log, (size_t)input->size, verify, notes, out);
  g_mapped_file_unref(file);
  return error;
}

/* The records inside one buffer of an FDR log. */
#ifndef XG_READ_XRAY_FDR_RECORDS_H
#define XG_READ_XRAY_FDR_RECORDS_H

#include "replay/events.h"

enum { XG_FDR_FUNCTION_BYTES = 8, XG_FDR_METADATA_BYTES = 16 };

/* The first byte of each kind of metadata record. */
enum {
  XG_FDR_NEW_BUFFER = 0x01,
  XG_FDR_END_OF_BUFFER = 0x03,
  XG_FDR_CPU = 0x05,
  XG_FDR_TIME_RESET = 0x07,
  XG_FDR_CLOCK = 0x09,
  XG_FDR_CUSTOM_EVENT = 0x0B,
  XG_FDR_ARGUMENT = 0x0D,
  XG_FDR_EXTENTS = 0x0F,
  XG_FDR_TYPED_EVENT = 0x11,
  XG_FDR_PROCESS = 0x13,
};

/* How far decoding has come in a buffer, which may be read in several parts. */
typedef struct {
  uint16_t version;
  bool marked;           /* our recorder made the log */
  uint64_t offset, end;  /* in the file */
  uint64_t muted_until;  /* an offset */
  uint64_t wanted_bytes; /* the size of a record that did not fit in the last part */
  bool cut;              /* the buffer ended inside a record */

  uint32_t process, thread, last_id;
  uint16_t cpu;
  uint64_t time;
  bool has_thread, has_time;
} xg_fdr_cursor;

/* Decodes the whole records among `size` bytes, which begin at the cursor, and advances it. */
xg_error *xg_fdr_decode(xg_fdr_cursor *cursor, const uint8_t *bytes, size_t size, xg_piece *piece);

static inline size_t xg_fdr_most_events(bool marked, size_t bytes) {
  return bytes / (marked ? sizeof(uint32_t) : XG_FDR_FUNCTION_BYTES);
}

#endif

/* The records inside one buffer of an FDR log.
 *
 * A function record has 8 bytes: a u32 with 0 in bit 0, the kind in bits 1 to 3 and the function
 * in the rest, and then a u32 to add to the running time. Other records have 16 bytes, and these
 * fields after their first:
 *
 *   extents        u64 bytes that follow. It begins a buffer, from version 2
 *   new buffer     u32 thread
 *   clock          u64 seconds, u32 microseconds. In our logs it is a counter
 *   process        u32 process, from version 3
 *   CPU            u16 CPU, u64 running time
 *   time reset     u64 running time
 *   argument       u64 value, for the entry before
 *   custom event   u32 size of the payload that follows, u32 time to add (before version 5, u64)
 *   typed event    u32 size of the payload that follows, u32 time to add, u16 type
 *   end of buffer  in version 1, where filler follows up to the capacity
 *
 * XRay's runtime states 16 bytes too few for each typed event, so a buffer can end inside a
 * record. */
#ifndef XG_READ_XRAY_FDR_FDR_RECORDS_H
#define XG_READ_XRAY_FDR_FDR_RECORDS_H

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

/* The 32 bytes that begin basic and FDR logs.
 *
 *   0   u16  version, from which the byte order follows
 *   2   u16  0 for basic, 1 for FDR
 *   4   u32  bit 0: constant TSC; bit 1: nonstop TSC
 *   8   u64  ticks per second, or 0 if unknown
 *   16  u64  FDR: the capacity of one buffer
 *
 * Unused bytes are not zero, here or in any record. Where the runtime finds no CPU frequency, as
 * in most virtual machines, ticks are nanoseconds since 1970. Those do not fit a double, and can
 * step backwards. */
#ifndef XG_READ_XRAY_HEADER_H
#define XG_READ_XRAY_HEADER_H

#include "read/reader.h"

enum { XG_XRAY_HEADER_BYTES = 32, XG_FDR_NEWEST_VERSION = 5 };

typedef struct {
  bool big_endian;
  bool fdr_records; /* llvm-xray's `convert` puts basic records under an FDR header */
  uint64_t buffer_capacity;
  xg_trace trace; /* with what the header says */
} xg_xray_header;

/* False if the input does not begin like a log. There is no magic number to go by. */
bool xg_xray_header_read(const xg_input *input, xg_xray_header *header);
/* The same for an input that does, with an error if the header is cut short or of an unknown
 * version. */
xg_error *xg_xray_header_require(const xg_input *input, xg_xray_header *header);

/* "byte N: `what`", with advice. */
__attribute__((returns_nonnull)) xg_error *xg_fail_damaged(uint64_t offset, const char *what);

#endif

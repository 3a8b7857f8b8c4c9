#include "read/xray/header.h"

#include "support/bytes.h"

#include <inttypes.h>

enum { BASIC_NEWEST_VERSION = 3, PLAUSIBLE_VERSIONS = 16 };

bool xg_xray_header_read(const xg_input *input, xg_xray_header *header) {
  if (input->head_size < 4)
    return false;
  uint8_t bytes[XG_XRAY_HEADER_BYTES + 1] = {0};
  memcpy(bytes, input->head, MIN(input->head_size, sizeof bytes));
  bool big_endian = bytes[0] == 0;
  uint16_t version = xg_load16(bytes, big_endian), type = xg_load16(bytes + 2, big_endian);
  if (version == 0 || version > PLAUSIBLE_VERSIONS || type > XG_FDR_MODE)
    return false;
  uint32_t flags = xg_load32(bytes + 4, big_endian);
  *header = (xg_xray_header){
      .big_endian = big_endian,
      .fdr_records = type == XG_FDR_MODE &&
                     (input->head_size <= XG_XRAY_HEADER_BYTES || bytes[XG_XRAY_HEADER_BYTES]),
      .buffer_capacity = xg_load64(bytes + 16, big_endian),
      .trace = {.mode = (xg_trace_mode)type,
                .version = version,
                .constant_tsc = flags & 1,
                .nonstop_tsc = flags & 2,
                .ticks_per_second = xg_load64(bytes + 8, big_endian)},
  };
  return true;
}

xg_error *xg_xray_header_require(const xg_input *input, xg_xray_header *header) {
  if (input->head_size < XG_XRAY_HEADER_BYTES || !xg_xray_header_read(input, header))
    return xg_fail("the trace is cut short inside its header, after %" PRIu64 " of %d bytes",
                   input->size, XG_XRAY_HEADER_BYTES);
  bool fdr = header->trace.mode == XG_FDR_MODE;
  int newest = fdr ? XG_FDR_NEWEST_VERSION : BASIC_NEWEST_VERSION;
  if (header->trace.version > newest)
    return xg_fail(
        "XRay %s log of version %u; xgraph reads versions 1 to %d, so try a newer xgraph",
        fdr ? "FDR" : "basic", header->trace.version, newest);
  return NULL;
}

xg_error *xg_fail_damaged(uint64_t offset, const char *what) {
  return xg_fail("byte %" PRIu64 ": %s, so the trace is damaged; `head -c %" PRIu64
                 "` keeps the part before it",
                 offset, what, offset);
}

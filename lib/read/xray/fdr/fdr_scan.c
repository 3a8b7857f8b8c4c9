#include "read/xray/fdr/fdr_scan.h"

#include "read/xray/fdr/fdr_records.h"
#include "support/bytes.h"
#include "support/containers/array.h"

#include <inttypes.h>

enum { OPENING_BYTES = 5 * XG_FDR_METADATA_BYTES };

static void read_opening(const uint8_t *record, size_t size, xg_fdr_buffer *buffer) {
  for (; size >= XG_FDR_METADATA_BYTES && (*record & 1); size -= XG_FDR_METADATA_BYTES) {
    if (*record == XG_FDR_NEW_BUFFER)
      buffer->threadless = xg_load32(record + 1, false) == 0;
    if (*record == XG_FDR_CLOCK)
      buffer->microseconds = xg_load64(record + 1, false) * 1000000 + xg_load32(record + 9, false);
    if (*record == XG_FDR_CPU) {
      buffer->first_time = xg_load64(record + 3, false);
      return;
    }
    record += XG_FDR_METADATA_BYTES;
  }
}

/* Notes the buffer at *offset, and moves on to the next. */
static xg_error *add_buffer(xg_fdr_index *index, const xg_xray_header *header, uint64_t *offset) {
  uint8_t opening[OPENING_BYTES];
  uint64_t rest = index->input->size - *offset, size = header->buffer_capacity;
  size_t known = MIN(rest, sizeof opening);
  xg_error *error = xg_input_read_at(index->input, *offset, opening, known);
  if (error)
    return error;
  /* Buffers of version 1 are all of one size. Later ones begin with theirs. */
  size_t prefix = header->trace.version > 1 ? XG_FDR_METADATA_BYTES : 0;
  if (opening[0] != (prefix ? XG_FDR_EXTENTS : XG_FDR_NEW_BUFFER))
    return xg_fail_damaged(*offset, "no buffer begins where one should");
  if (rest < prefix) {
    index->cut = true;
    *offset += rest;
    return NULL;
  }
  if (prefix)
    size = xg_load64(opening + 1, false);
  else if (size < XG_FDR_METADATA_BYTES)
    return xg_fail("its header gives buffers a size of %" PRIu64 ", so it is damaged", size);
  index->cut = size > rest - prefix;
  size = MIN(size, rest - prefix);
  if (size > UINT32_MAX)
    return xg_fail("byte %" PRIu64 ": a buffer of 4 GiB or more, which is the limit", *offset);

  xg_fdr_buffer buffer = {.offset = *offset + prefix, .size = (uint32_t)size};
  read_opening(opening + prefix, MIN(size, known - prefix), &buffer);
  *offset = buffer.offset + size;
  if (!XG_RESERVE(index->buffers, index->capacity, index->count + 1))
    return xg_fail_memory();
  if (size)
    index->buffers[index->count++] = buffer;
  return NULL;
}

xg_error *xg_fdr_scan(xg_fdr_index *index, const xg_xray_header *header) {
  xg_error *error = NULL;
  for (uint64_t offset = XG_XRAY_HEADER_BYTES; offset < index->input->size && !error;)
    error = add_buffer(index, header, &offset);
  return error;
}

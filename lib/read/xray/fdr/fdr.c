/* XRay's flight data recorder log: a header, then buffers that each belong to one thread. */
#include "read/xray/fdr/fdr_index.h"
#include "read/xray/fdr/fdr_rate.h"
#include "read/xray/fdr/fdr_records.h"
#include "support/containers/array.h"
#include "support/containers/index.h"

enum { PIECE_BYTES = 80 << 10, LARGE_BYTES = 256 << 10 };

typedef struct {
  xg_trace trace; /* position and length count buffers */
  xg_fdr_index index;
  xg_fdr_cursor large; /* within a buffer that is too large for one piece */
} fdr_log;

static xg_fdr_cursor cursor_at(const fdr_log *log, const xg_fdr_buffer *buffer) {
  return (xg_fdr_cursor){.version = log->trace.version,
                         .marked = log->trace.recording.ours,
                         .offset = buffer->offset,
                         .end = buffer->offset + buffer->size,
                         /* A record is muted only if all of it is shared. */
                         .muted_until =
                             buffer->offset + buffer->muted_bytes - (XG_FDR_FUNCTION_BYTES - 1)};
}

static xg_error *read_part(const fdr_log *log, uint64_t offset, size_t size, xg_piece *piece,
                           uint8_t **bytes) {
  *bytes = xg_piece_room(piece, offset, size);
  return *bytes ? xg_input_read_at(log->index.input, offset, *bytes, size) : xg_fail_memory();
}

static xg_error *decode_part(const fdr_log *log, xg_fdr_cursor *cursor, const uint8_t *bytes,
                             size_t size, xg_piece *piece) {
  xg_error *error = xg_fdr_decode(cursor, bytes, size, piece);
  bool counted = log->index.cut && cursor->end == log->index.input->size;
  piece->cut_records += cursor->cut && !counted;
  return error;
}

static xg_error *rewind_log(xg_trace *trace) {
  fdr_log *log = (fdr_log *)trace;
  trace->position = 0;
  trace->dropped.duplicate_buffers = log->index.duplicates;
  trace->dropped.cut_records = log->index.cut || log->index.input->cut;
  log->large = (xg_fdr_cursor){0};
  return NULL;
}

static xg_error *claim_buffers(xg_trace *trace, xg_piece *piece, bool *more) {
  fdr_log *log = (fdr_log *)trace;
  const xg_fdr_buffer *buffers = log->index.buffers;
  xg_fdr_cursor *large = &log->large;
  const size_t piece_bytes = xg_piece_size(trace, PIECE_BYTES);
  const size_t large_bytes = xg_piece_size(trace, LARGE_BYTES);
  *more = trace->position < trace->length || large->offset < large->end;
  if (*more && large->offset == large->end && buffers[trace->position].size > large_bytes)
    *large = cursor_at(log, &buffers[trace->position++]);
  /* Its records depend on those before them, so a large buffer is decoded here, in order. */
  if (large->offset < large->end) {
    const size_t size = MIN(large->end - large->offset, MAX(large->wanted_bytes, piece_bytes));
    uint8_t *bytes;
    xg_error *error = read_part(log, large->offset, size, piece, &bytes);
    return error ? error : decode_part(log, large, bytes, size, piece);
  }

  piece->input_start = trace->position;
  for (size_t bytes = 0; trace->position < trace->length && bytes < piece_bytes &&
                         buffers[trace->position].size <= large_bytes;)
    bytes += buffers[trace->position++].size;
  piece->input_end = trace->position;
  return NULL;
}

static bool is_followed_closely(const xg_fdr_buffer *buffer) {
  return buffer[1].offset - (buffer->offset + buffer->size) <= XG_FDR_METADATA_BYTES;
}

/* Neighbours in the file are read together. */
static xg_error *decode_buffers(const xg_trace *trace, xg_piece *piece) {
  const fdr_log *log = (const fdr_log *)trace;
  const xg_fdr_buffer *const buffers = log->index.buffers;
  size_t size = 0;
  for (uint64_t i = piece->input_start; i < piece->input_end; i++)
    size += buffers[i].size;
  xg_error *error = XG_RENEW(piece->events, piece->event_capacity,
                             xg_fdr_most_events(trace->recording.ours, size))
                        ? NULL
                        : xg_fail_memory();
  for (uint64_t next = piece->input_start; next < piece->input_end && !error;) {
    uint64_t last = next;
    while (last + 1 < piece->input_end && is_followed_closely(&buffers[last]))
      last++;
    const uint64_t start = buffers[next].offset;
    uint8_t *bytes;
    error = read_part(log, start, buffers[last].offset + buffers[last].size - start, piece, &bytes);
    for (; next <= last && !error; next++) {
      xg_fdr_cursor cursor = cursor_at(log, &buffers[next]);
      error = decode_part(log, &cursor, bytes + (cursor.offset - start), buffers[next].size, piece);
    }
  }
  return error;
}

static xg_error *count_muted(xg_trace *trace, xg_piece *piece) {
  for (size_t i = 0; i < piece->stretch_count; i++)
    trace->dropped.forked_records += piece->stretches[i].muted ? piece->stretches[i].count : 0;
  return NULL;
}

/* The logs of a parent and its child have a buffer in common: that of the thread which forked. */
static xg_error *mute_inherited(xg_trace *const *traces, size_t count) {
  xg_index first_owners = {0}; /* from a buffer's start to its trace, counted from 1 */
  size_t *compared_with = g_new0(size_t, count + 1);
  xg_error *error = NULL;
  for (size_t number = 1; number <= count && !error; number++) {
    if (traces[number - 1]->methods != traces[0]->methods)
      continue;
    xg_fdr_index *index = &((fdr_log *)traces[number - 1])->index;
    for (size_t i = 0; i < index->count && !error; i++) {
      uint64_t start = index->buffers[i].first_time;
      size_t owner = xg_index_find(&first_owners, start);
      if (!owner && !xg_index_add(&first_owners, start, (uint32_t)number))
        error = xg_fail_memory();
      if (owner && owner != number && compared_with[owner] != number)
        error = xg_fdr_index_mute_inherited(index, &((fdr_log *)traces[owner - 1])->index);
      compared_with[owner] = number;
    }
  }
  g_free(compared_with);
  xg_index_clear(&first_owners);
  return error;
}

static void close_log(xg_trace *trace) {
  xg_fdr_index_clear(&((fdr_log *)trace)->index);
  g_free(trace);
}

static bool claims(const xg_input *input) {
  xg_xray_header header;
  return xg_xray_header_read(input, &header) && header.fdr_records;
}

static xg_error *open_log(xg_input *input, xg_trace **out) {
  static const xg_trace_methods methods = {.rewind = rewind_log,
                                           .claim = claim_buffers,
                                           .decode = decode_buffers,
                                           .settle = count_muted,
                                           .mute_inherited = mute_inherited,
                                           .close = close_log};
  xg_xray_header header;
  xg_error *error = xg_xray_header_require(input, &header);
  if (error)
    return error;
  if (header.big_endian && input->size > XG_XRAY_HEADER_BYTES)
    return xg_fail("xgraph cannot read an FDR log of a big-endian machine; record in basic mode");
  fdr_log *log = g_new(fdr_log, 1);
  *log = (fdr_log){.trace = header.trace};
  log->trace.methods = &methods;
  error = xg_fdr_index_build(input, &header, &log->index, &log->trace.recording);
  log->trace.length = log->index.count;
  if (!log->trace.recording.ours)
    log->trace.true_ticks_per_second = xg_fdr_true_rate(&log->index, log->trace.ticks_per_second);
  if (error) {
    xg_recording_clear(&log->trace.recording);
    close_log(&log->trace);
  } else {
    *out = &log->trace;
  }
  return error;
}

const xg_reader xg_fdr_reader = {.name = "xray-fdr", .claims = claims, .open_trace = open_log};

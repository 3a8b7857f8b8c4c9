/* XRay's basic log: a header, then records of one size. */
#include "read/xray/basic_forks.h"
#include "read/xray/header.h"
#include "read/xray/vector_decode.h"
#include "support/containers/array.h"
#include "support/containers/index.h"

/* A piece is long enough for workers rarely to wait for each other, and stays in a core's own
 * cache. It is no power of two, or one worker might get all the slow parts of the page cache. */
enum { PIECE_RECORDS = 14336 };

typedef struct {
  xg_trace trace;
  const xg_input *input;
  xg_basic_layout layout;
  xg_basic_forks *forks;
} basic_log;

static xg_error *rewind_log(xg_trace *trace) {
  basic_log *log = (basic_log *)trace;
  trace->position = XG_XRAY_HEADER_BYTES;
  trace->dropped.cut_records = trace->length < log->input->size || log->input->cut;
  xg_basic_forks_free(log->forks);
  log->forks = xg_basic_forks_create(log->input, log->layout);
  return NULL;
}

static xg_error *claim_piece(xg_trace *trace, xg_piece *piece, bool *more) {
  /* Pieces end at multiples of their size, so that each is whole pages. */
  const uint64_t size = xg_piece_size(trace, PIECE_RECORDS) * XG_BASIC_RECORD_BYTES;
  *more = trace->position < trace->length;
  piece->input_start = trace->position;
  piece->input_end = trace->position = MIN((trace->position / size + 1) * size, trace->length);
  return NULL;
}

/* Each record becomes one event. A stretch also ends where time steps back, which is how the
 * records that a fork repeated begin. */
static xg_error *decode_records(const basic_log *log, const uint8_t *bytes, size_t end,
                                xg_piece *piece) {
  const uint64_t owner_mask = log->layout.has_process ? UINT64_MAX : UINT32_MAX;
  while (piece->event_count < end) {
    size_t at = piece->event_count;
    xg_basic_record record;
    const char *fault = xg_basic_record_read(bytes, log->layout, &record);
    if (fault)
      return xg_fail_damaged(piece->input_start + at * XG_BASIC_RECORD_BYTES, fault);
    bool timed = record.event.kind != XG_ARGUMENT;
    const xg_stretch *stretch =
        piece->stretch_count ? &piece->stretches[piece->stretch_count - 1] : NULL;
    if (!stretch || stretch->thread != record.thread || stretch->process != record.process ||
        (timed && record.event.time < piece->latest)) {
      xg_error *error = xg_piece_start_stretch(
          piece,
          (xg_stretch){.process = record.process, .thread = record.thread, .first = (uint32_t)at});
      if (error)
        return error;
    }
    piece->latest = timed ? record.event.time : piece->latest;
    piece->events[at] = record.event;
    size_t count = 1;
    if (!log->layout.big_endian)
      count += xg_vector_decode_basic(bytes + XG_BASIC_RECORD_BYTES, end - at - 1,
                                      xg_pair(record.process, record.thread), owner_mask,
                                      &piece->latest, piece->events + at + 1);
    piece->stretches[piece->stretch_count - 1].count += (uint32_t)count;
    piece->event_count += count;
    bytes += count * XG_BASIC_RECORD_BYTES;
  }
  return NULL;
}

/* The records are decoded where they lie, since an event is half as large. */
static xg_error *decode_piece(const xg_trace *trace, xg_piece *piece) {
  const basic_log *log = (const basic_log *)trace;
  const size_t size = piece->input_end - piece->input_start;
  if (!XG_RENEW(piece->events, piece->event_capacity, (size + XG_CACHE_LINE) / sizeof(xg_event)))
    return xg_fail_memory();
  uint8_t *bytes = xg_align_like(piece->events, piece->input_start);
  xg_error *error = xg_input_read_at(log->input, piece->input_start, bytes, size);
  return error ? error : decode_records(log, bytes, size / XG_BASIC_RECORD_BYTES, piece);
}

static xg_error *settle_piece(xg_trace *trace, xg_piece *piece) {
  return xg_basic_forks_trim(((basic_log *)trace)->forks, piece, &trace->dropped.forked_records);
}

static void close_log(xg_trace *trace) {
  xg_basic_forks_free(((basic_log *)trace)->forks);
  g_free(trace);
}

static bool claims(const xg_input *input) {
  xg_xray_header header;
  return xg_xray_header_read(input, &header) && !header.fdr_records;
}

static xg_error *open_log(xg_input *input, xg_trace **out) {
  static const xg_trace_methods methods = {.rewind = rewind_log,
                                           .claim = claim_piece,
                                           .decode = decode_piece,
                                           .settle = settle_piece,
                                           .close = close_log};
  xg_xray_header header;
  xg_error *error = xg_xray_header_require(input, &header);
  if (error)
    return error;
  basic_log *log = g_new(basic_log, 1);
  *log = (basic_log){header.trace, input, {header.big_endian, header.trace.version >= 3}, NULL};
  log->trace.methods = &methods;
  log->trace.length = input->size - input->size % XG_BASIC_RECORD_BYTES;
  *out = &log->trace;
  return NULL;
}

const xg_reader xg_basic_reader = {.name = "xray-basic", .claims = claims, .open_trace = open_log};

#include "read/xray/fdr/fdr_records.h"

#include "read/xray/fdr/fdr_details.h"
#include "read/xray/fdr/fdr_marks.h"
#include "read/xray/vector_decode.h"
#include "replay/calls.h"
#include "support/bytes.h"
#include "support/containers/array.h"

/* Makes the piece's last stretch the one that the next event belongs to. */
static xg_error *join_stretch(const xg_fdr_cursor *cursor, xg_piece *piece) {
  if (!cursor->has_thread || !cursor->has_time)
    return xg_fail_damaged(cursor->offset, "a buffer does not begin with its thread and time");
  xg_stretch wanted = {cursor->process,
                       cursor->thread,
                       (uint32_t)piece->event_count,
                       0,
                       (uint8_t)(cursor->cpu >> 8),
                       cursor->offset < cursor->muted_until};
  return xg_piece_continue_stretch(piece, wanted, cursor->time);
}

static xg_error *add_event(const xg_fdr_cursor *cursor, xg_piece *piece, xg_event event) {
  xg_error *error = join_stretch(cursor, piece);
  if (error)
    return error;
  xg_stretch *stretch = &piece->stretches[piece->stretch_count - 1];
  event.cpu = (uint8_t)cursor->cpu;
  piece->events[piece->event_count++] = event;
  stretch->count++;
  return NULL;
}

/* Decodes function records until something else comes, and returns how many. */
static size_t decode_functions(const uint8_t *bytes, size_t most, uint8_t cpu, uint64_t *time,
                               xg_event *events) {
  size_t count = xg_vector_decode_fdr(bytes, most, cpu, time, events);
  uint64_t now = *time;
  for (; count < most; count++) {
    uint64_t record = xg_load64(bytes + count * XG_FDR_FUNCTION_BYTES, false);
    uint32_t head = (uint32_t)record;
    if ((head & 9) || head < 16) /* metadata, a kind above 3, or function 0 */
      break;
    now += record >> 32;
    events[count] = (xg_event){.cpu = cpu, .kind = head >> 1 & 3, .id = head >> 4, .time = now};
  }
  *time = now;
  return count;
}

static xg_error *take_functions(xg_fdr_cursor *cursor, const uint8_t *bytes, size_t size,
                                xg_piece *piece) {
  xg_error *error = join_stretch(cursor, piece);
  if (error)
    return error;
  xg_stretch *stretch = &piece->stretches[piece->stretch_count - 1];
  if (stretch->muted)
    size = MIN(size, MAX(cursor->muted_until - cursor->offset, XG_FDR_FUNCTION_BYTES));
  const uint64_t before = cursor->time;
  size_t count = decode_functions(bytes, size / XG_FDR_FUNCTION_BYTES, (uint8_t)cursor->cpu,
                                  &cursor->time, piece->events + piece->event_count);
  if (!count)
    return xg_fail_damaged(cursor->offset, "a function record of unknown kind, or of function 0");
  if (cursor->time < before)
    return xg_fail_damaged(cursor->offset, "the time runs past what 64 bits hold");
  piece->latest = cursor->time;
  piece->event_count += count;
  stretch->count += (uint32_t)count;
  cursor->last_id = piece->events[piece->event_count - 1].id;
  cursor->offset += count * XG_FDR_FUNCTION_BYTES;
  return NULL;
}

static bool has_payload(const uint8_t *record) {
  return *record == XG_FDR_CUSTOM_EVENT || *record == XG_FDR_TYPED_EVENT;
}

static xg_error *take_wait_mark(const xg_fdr_cursor *cursor, const uint8_t *payload, size_t size,
                                xg_piece *piece) {
  xg_error *error = NULL;
  for (uint32_t kind = 0; kind < MIN(XG_WAIT_KINDS, size / sizeof(uint64_t)) && !error; kind++) {
    uint64_t ticks = xg_load64(payload + kind * sizeof ticks, false);
    if (ticks)
      error = add_event(cursor, piece, (xg_event){.kind = XG_WAITED, .id = kind, .time = ticks});
  }
  return error;
}

static xg_error *take_stack_mark(const xg_fdr_cursor *cursor, const uint8_t *payload, size_t size,
                                 xg_piece *piece) {
  xg_error *error =
      add_event(cursor, piece, (xg_event){.kind = XG_STACK_BEGINS, .time = cursor->time});
  const bool ends_thread = size == XG_END_MARK_BYTES;
  for (size_t i = 0; !ends_thread && i < size / sizeof(uint32_t) && !error; i++) {
    uint32_t id = xg_load32(payload + i * sizeof id, false);
    error = id ? add_event(cursor, piece,
                           (xg_event){.kind = XG_STACK_FRAME, .id = id, .time = cursor->time})
               : xg_fail_damaged(cursor->offset, "a stack holds function 0");
  }
  const uint64_t end = ends_thread ? xg_load64(payload + 1, false) : 0;
  return error ? error : add_event(cursor, piece, (xg_event){.kind = XG_STACK_ENDS, .time = end});
}

/* The counted frames that a thread waited in get entries and exits, like those around a call. */
static xg_error *take_wait_detail(xg_fdr_cursor at, const xg_log_detail *wait, xg_event event,
                                  xg_piece *piece) {
  const uint32_t *ids = piece->frames.items + wait->first_frame;
  xg_error *error = NULL;
  at.time = wait->time;
  for (uint32_t i = 0; i < wait->frame_count && !error; i++)
    error = add_event(
        &at, piece, (xg_event){.kind = XG_ENTER, .id = ids[i] | XG_COUNTED_FRAME, .time = at.time});
  if (!error)
    error = add_event(&at, piece, event);
  at.time += wait->amount;
  for (uint32_t i = wait->frame_count; i-- > 0 && !error;) {
    error = add_event(
        &at, piece, (xg_event){.kind = XG_EXIT, .id = ids[i] | XG_COUNTED_FRAME, .time = at.time});
    piece->latest = at.time;
  }
  return error;
}

static xg_error *take_details(const xg_fdr_cursor *cursor, const uint8_t *next, size_t size,
                              xg_piece *piece) {
  xg_error *error = xg_fdr_reserve_details(piece, size) ? NULL : xg_fail_memory();
  for (const uint8_t *end = next + size; next < end && !error;) {
    xg_log_detail *detail;
    if (!xg_fdr_read_detail(&next, end, piece, &detail))
      return xg_fail_damaged(cursor->offset, "a count, a sample or a wait makes no sense");
    if (!detail)
      continue;
    if (xg_is_count(detail) || detail->kind >= XG_THREAD_NAME_DETAIL)
      detail->time = cursor->time;
    const xg_event event = {
        .kind = XG_DETAILED, .id = (uint32_t)(detail - piece->details.items), .time = detail->time};
    error = detail->kind == XG_WAIT_DETAIL ? take_wait_detail(*cursor, detail, event, piece)
                                           : add_event(cursor, piece, event);
  }
  return error;
}

static xg_error *take_payload_event(xg_fdr_cursor *cursor, const uint8_t *record, xg_piece *piece) {
  bool typed = *record == XG_FDR_TYPED_EVENT;
  bool relative = typed || cursor->version >= XG_FDR_NEWEST_VERSION;
  if (relative)
    cursor->time += xg_load32(record + 5, false);
  uint16_t type = typed ? xg_load16(record + 9, false) : 0;
  if (cursor->marked && type == XG_DETAILS_MARK)
    return take_details(cursor, record + XG_FDR_METADATA_BYTES, xg_load32(record + 1, false),
                        piece);
  if (cursor->marked && (type == XG_WAIT_MARK || type == XG_STACK_MARK))
    return (type == XG_WAIT_MARK ? take_wait_mark : take_stack_mark)(
        cursor, record + XG_FDR_METADATA_BYTES, xg_load32(record + 1, false), piece);
  return add_event(cursor, piece,
                   (xg_event){
                       .payload_type = type,
                       .kind = typed ? XG_TYPED_EVENT : XG_CUSTOM_EVENT,
                       .id = xg_piece_add_payload(piece, record + XG_FDR_METADATA_BYTES,
                                                  xg_load32(record + 1, false)),
                       .time = relative ? cursor->time : xg_load64(record + 5, false),
                   });
}

static xg_error *take_metadata(xg_fdr_cursor *cursor, const uint8_t *record, xg_piece *piece) {
  switch (*record) {
  case XG_FDR_NEW_BUFFER:
    cursor->thread = xg_load32(record + 1, false);
    cursor->has_thread = true;
    return NULL;
  case XG_FDR_PROCESS:
    cursor->process = xg_load32(record + 1, false);
    return NULL;
  case XG_FDR_CPU:
    cursor->cpu = xg_load16(record + 1, false);
    cursor->time = xg_load64(record + 3, false);
    cursor->has_time = true;
    return NULL;
  case XG_FDR_TIME_RESET:
    cursor->time = xg_load64(record + 1, false);
    cursor->has_time = true;
    return NULL;
  case XG_FDR_CLOCK:
    return NULL;
  case XG_FDR_END_OF_BUFFER:
    cursor->end = cursor->offset + XG_FDR_METADATA_BYTES;
    return NULL;
  case XG_FDR_ARGUMENT:
    if (!cursor->last_id)
      return NULL;
    return add_event(cursor, piece,
                     (xg_event){.kind = XG_ARGUMENT,
                                .id = cursor->last_id,
                                .time = xg_load64(record + 1, false)});
  default:
    return has_payload(record) ? take_payload_event(cursor, record, piece)
                               : xg_fail_damaged(cursor->offset, "a record of unknown kind");
  }
}

static uint64_t record_size(const uint8_t *record, size_t available) {
  if (!(*record & 1))
    return XG_FDR_FUNCTION_BYTES;
  bool sized = has_payload(record) && available >= XG_FDR_METADATA_BYTES;
  return XG_FDR_METADATA_BYTES + (sized ? (uint64_t)xg_load32(record + 1, false) : 0);
}

xg_error *xg_fdr_decode(xg_fdr_cursor *cursor, const uint8_t *bytes, size_t size, xg_piece *piece) {
  if (!XG_RESERVE(piece->events, piece->event_capacity,
                  piece->event_count + xg_fdr_most_events(cursor->marked, size)))
    return xg_fail_memory();
  const uint64_t start = cursor->offset;
  cursor->wanted_bytes = 0;
  xg_error *error = NULL;
  while (!error && cursor->offset < MIN(start + size, cursor->end)) {
    const uint8_t *record = bytes + (cursor->offset - start);
    size_t available = (size_t)(start + size - cursor->offset);
    uint64_t needed = record_size(record, available);
    if (needed > cursor->end - cursor->offset) {
      /* The runtime leaves typed events out of a buffer's size, so real logs have these. */
      cursor->cut = true;
      cursor->offset = cursor->end;
    } else if (needed > available) {
      cursor->wanted_bytes = needed;
      break;
    } else if (*record & 1) {
      /* A byte of a mark can make two events, which is more than there was room for. */
      const size_t most = piece->event_count + 2 * needed + xg_fdr_most_events(true, available);
      error = !cursor->marked || XG_RESERVE(piece->events, piece->event_capacity, most)
                  ? take_metadata(cursor, record, piece)
                  : xg_fail_memory();
      cursor->offset += needed;
    } else {
      error = take_functions(cursor, record, available, piece);
    }
  }
  return error;
}

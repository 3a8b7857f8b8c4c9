#include "replay/events.h"

#include "support/containers/array.h"

xg_error *xg_piece_start_stretch(xg_piece *piece, xg_stretch stretch) {
  if (!XG_RESERVE(piece->stretches, piece->stretch_capacity, piece->stretch_count + 1))
    return xg_fail_memory();
  piece->stretches[piece->stretch_count++] = stretch;
  piece->latest = 0;
  return NULL;
}

xg_error *xg_piece_continue_stretch(xg_piece *piece, xg_stretch stretch, uint64_t time) {
  if (piece->stretch_count && time >= piece->latest) {
    xg_stretch last = piece->stretches[piece->stretch_count - 1];
    if (last.process == stretch.process && last.thread == stretch.thread &&
        last.cpu_high == stretch.cpu_high && last.muted == stretch.muted)
      return NULL;
  }
  return xg_piece_start_stretch(piece, stretch);
}

xg_error *xg_piece_add(xg_piece *piece, uint32_t process, uint32_t thread, uint16_t cpu,
                       xg_event event) {
  if (!XG_RESERVE(piece->events, piece->event_capacity, piece->event_count + 1))
    return xg_fail_memory();
  xg_stretch stretch = {process, thread, (uint32_t)piece->event_count, 0, (uint8_t)(cpu >> 8),
                        false};
  xg_error *error =
      xg_piece_continue_stretch(piece, stretch, xg_is_timed(&event) ? event.time : piece->latest);
  if (error)
    return error;
  piece->latest = xg_is_timed(&event) ? event.time : piece->latest;
  event.cpu = (uint8_t)cpu;
  piece->events[piece->event_count++] = event;
  piece->stretches[piece->stretch_count - 1].count++;
  return NULL;
}

uint8_t *xg_align_like(void *room, uint64_t file_offset) {
  return (uint8_t *)room + (file_offset - (uintptr_t)room) % XG_CACHE_LINE;
}

uint8_t *xg_piece_room(xg_piece *piece, uint64_t file_offset, size_t size) {
  bool roomy = XG_RENEW(piece->bytes, piece->byte_capacity, size + XG_CACHE_LINE);
  return roomy ? xg_align_like(piece->bytes, file_offset) : NULL;
}

uint32_t xg_piece_add_payload(xg_piece *piece, const void *bytes, size_t size) {
  if (!piece->payloads)
    piece->payloads = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_add(piece->payloads, g_bytes_new(bytes, size));
  return piece->payloads->len - 1;
}

void xg_piece_reset(xg_piece *piece) {
  piece->event_count = piece->stretch_count = piece->details.count = piece->frames.count =
      piece->texts.count = 0;
  piece->input_start = piece->input_end = piece->cut_records = 0;
  if (piece->payloads)
    g_ptr_array_set_size(piece->payloads, 0);
}

void xg_piece_clear(xg_piece *piece) {
  g_free(piece->events);
  g_free(piece->stretches);
  g_free(piece->bytes);
  g_free(piece->details.items);
  g_free(piece->frames.items);
  g_free(piece->texts.items);
  if (piece->payloads)
    g_ptr_array_unref(piece->payloads);
  *piece = (xg_piece){0};
}

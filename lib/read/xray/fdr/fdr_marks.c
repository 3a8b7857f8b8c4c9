#include "read/xray/fdr/fdr_marks.h"

#include "read/xray/fdr/fdr_records.h"

enum { LARGEST_DESCRIPTION = 64 << 20 };

/* Sets *json to the mark's text if the buffer holds nothing else. */
static xg_error *find_description(const xg_input *input, const xg_fdr_buffer *buffer,
                                  uint16_t version, GBytes **json) {
  xg_piece piece = {0};
  xg_fdr_cursor cursor = {
      .version = version, .offset = buffer->offset, .end = buffer->offset + buffer->size};
  uint8_t *bytes = xg_piece_room(&piece, buffer->offset, buffer->size);
  xg_error *error =
      bytes ? xg_input_read_at(input, buffer->offset, bytes, buffer->size) : xg_fail_memory();
  if (!error)
    error = xg_fdr_decode(&cursor, bytes, buffer->size, &piece);
  if (!error && piece.event_count == 1 && piece.events->kind == XG_TYPED_EVENT &&
      piece.events->payload_type == XG_RECORDING_MARK)
    *json = g_bytes_ref(piece.payloads->pdata[piece.events->id]);
  xg_piece_clear(&piece);
  return error;
}

xg_error *xg_fdr_take_recording(xg_fdr_index *index, uint16_t version, xg_recording *recording) {
  GBytes *last = NULL;
  size_t kept = 0;
  xg_error *error = NULL;
  for (size_t i = 0; i < index->count && !error; i++) {
    const xg_fdr_buffer buffer = index->buffers[i];
    GBytes *json = NULL;
    if (buffer.threadless && buffer.size <= LARGEST_DESCRIPTION)
      error = find_description(index->input, &buffer, version, &json);
    if (json) {
      g_bytes_unref(last);
      last = json;
    } else {
      index->buffers[kept++] = buffer;
    }
  }
  index->count = kept;
  if (last && !error) {
    recording->ours = recording->knows_waits = true;
    error = xg_recording_parse(g_bytes_get_data(last, NULL), g_bytes_get_size(last), recording);
  }
  g_bytes_unref(last);
  return error;
}

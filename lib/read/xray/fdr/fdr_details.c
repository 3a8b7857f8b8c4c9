#include "read/xray/fdr/fdr_details.h"

#include "replay/calls.h"

#include <string.h>

enum { SMALLEST_DETAIL = 3, ID_BITS = 28 };

typedef struct {
  const uint8_t *next, *end;
  bool sound;
} fields;

static uint64_t take_number(fields *from, uint64_t most) {
  uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && from->next < from->end; shift += 7) {
    const uint8_t byte = *from->next++;
    number |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80 && number <= most)
      return number;
    if (byte < 0x80)
      break;
  }
  from->sound = false;
  return 0;
}

static uint32_t take_id(fields *from) {
  return (uint32_t)take_number(from, (1U << ID_BITS) - 1) & ~(uint32_t)XG_COUNTED_FRAME;
}

static void take_frame(fields *from, bool may_be_root, xg_piece *piece, xg_log_detail *detail) {
  const uint32_t id = take_id(from);
  from->sound &= id || may_be_root;
  if (from->sound)
    piece->frames.items[piece->frames.count + detail->frame_count++] = id;
}

static void take_place(fields *from, xg_piece *piece, xg_log_detail *detail) {
  detail->place_id = take_id(from);
  detail->offset = (int32_t)(uint32_t)take_number(from, UINT32_MAX);
  for (uint64_t left = take_number(from, UINT32_MAX); left && from->sound; left--)
    take_frame(from, false, piece, detail);
}

static uint32_t take_text(fields *from, xg_piece *piece) {
  const size_t size = (size_t)take_number(from, UINT32_MAX), at = piece->texts.count;
  from->sound &= size <= (size_t)(from->end - from->next);
  if (!from->sound || !size)
    return 0;
  memcpy(piece->texts.items + at, from->next, size);
  piece->texts.items[at + size] = '\0';
  piece->texts.count += size + 1;
  from->next += size;
  return (uint32_t)at + 1;
}

/* False for a kind that a later release added. Such a one may add fields too. */
static bool take_fields(fields *from, xg_piece *piece, xg_log_detail *detail) {
  switch (detail->kind) {
  case XG_COUNT_DETAIL:
  case XG_UNPLACED_COUNT_DETAIL:
    take_frame(from, true, piece, detail);
    take_frame(from, false, piece, detail);
    detail->amount = take_number(from, XG_LARGEST_AMOUNT);
    return true;
  case XG_SAMPLE_DETAIL:
    detail->time = take_number(from, UINT64_MAX);
    detail->amount = take_number(from, XG_LARGEST_AMOUNT);
    detail->in_recorder = take_number(from, UINT64_MAX) & 1;
    take_place(from, piece, detail);
    return true;
  case XG_WAIT_DETAIL:
    detail->time = take_number(from, UINT64_MAX);
    detail->amount = take_number(from, UINT64_MAX - detail->time);
    detail->wait_kind = (uint32_t)take_number(from, XG_WAIT_KINDS - 1);
    take_place(from, piece, detail);
    if (from->next < from->end) {
      detail->key = take_number(from, UINT64_MAX);
      detail->texts[0] = take_text(from, piece);
      detail->texts[1] = take_text(from, piece);
    }
    return true;
  case XG_RELEASE_DETAIL:
    detail->time = take_number(from, UINT64_MAX);
    detail->key = take_number(from, UINT64_MAX);
    take_place(from, piece, detail);
    return true;
  case XG_THREAD_NAME_DETAIL:
    detail->texts[0] = take_text(from, piece);
    return true;
  case XG_LABEL_DETAIL:
    detail->texts[0] = take_text(from, piece);
    detail->key = take_number(from, UINT64_MAX) & 1;
    return true;
  default:
    return false;
  }
}

bool xg_fdr_read_detail(const uint8_t **next, const uint8_t *end, xg_piece *piece,
                        xg_log_detail **detail) {
  fields from = {*next, end, true};
  xg_log_detail read = {.kind = (xg_detail_kind)take_number(&from, UINT8_MAX),
                        .first_frame = (uint32_t)piece->frames.count};
  const uint64_t size = take_number(&from, UINT32_MAX);
  *detail = NULL;
  if (!from.sound || size > (uint64_t)(end - from.next))
    return false;
  *next = from.end = from.next + size;
  if (take_fields(&from, piece, &read) && from.sound) {
    piece->frames.count += read.frame_count;
    *detail = &piece->details.items[piece->details.count++];
    **detail = read;
  }
  return from.sound;
}

bool xg_fdr_reserve_details(xg_piece *piece, size_t size) {
  return XG_ROOM_FOR(piece->details, size / SMALLEST_DETAIL + 1) &&
         XG_ROOM_FOR(piece->frames, size + 1) && XG_ROOM_FOR(piece->texts, size + 1);
}

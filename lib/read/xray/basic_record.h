/* The 32-byte records of XRay's basic mode. */
#ifndef XG_READ_XRAY_BASIC_RECORD_H
#define XG_READ_XRAY_BASIC_RECORD_H

#include "replay/events.h"
#include "support/bytes.h"

enum { XG_BASIC_RECORD_BYTES = 32 };

typedef struct {
  bool big_endian;
  bool has_process; /* before version 3, its bytes are junk */
} xg_basic_layout;

typedef struct {
  xg_event event;
  uint32_t process, thread;
} xg_basic_record;

/* Returns what is wrong with the record, or NULL. */
static inline const char *xg_basic_record_read(const uint8_t *bytes, xg_basic_layout layout,
                                               xg_basic_record *record) {
  uint16_t type = xg_load16(bytes, layout.big_endian);
  bool argument = type == 1;
  const uint8_t *owner = bytes + (argument ? 8 : 16);
  *record = (xg_basic_record){
      .event = {.cpu = argument ? 0 : bytes[2],
                .kind = argument ? XG_ARGUMENT : bytes[3],
                .id = xg_load32(bytes + 4, layout.big_endian),
                .time = xg_load64(bytes + (argument ? 16 : 8), layout.big_endian)},
      .process = layout.has_process ? xg_load32(owner + 4, layout.big_endian) : 0,
      .thread = xg_load32(owner, layout.big_endian),
  };
  if (type > 1)
    return "a record of unknown type";
  if (!argument && bytes[3] > XG_ENTER_WITH_ARGUMENT)
    return "a function record of unknown kind";
  return record->event.id ? NULL : "a record of function 0";
}

#endif

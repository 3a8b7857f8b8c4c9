/* The 32-byte records of XRay's basic mode.
 *
 *   offset  function record                        argument record
 *   0       u16 0                                  u16 1
 *   2       u8 CPU, u8 kind
 *   4       u32 function                           u32 function
 *   8       u64 time                               u32 thread, u32 process
 *   16      u32 thread, u32 process (version 3)    u64 value
 *
 * The kinds are 0 for an entry, 1 for an exit, 2 for a tail exit and 3 for an entry with an
 * argument. Each thread appends 1,024 records at a time, so the file is in order only within a
 * thread. An argument whose entry the runtime dropped is skipped. */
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

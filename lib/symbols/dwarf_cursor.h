/* Bounds-checked reading of DWARF, for the two jobs at which libdw is too slow. */
#ifndef XG_SYMBOLS_DWARF_CURSOR_H
#define XG_SYMBOLS_DWARF_CURSOR_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Past the end, or after anything invalid, `at` is NULL and all reads give 0 or NULL. */
typedef struct {
  const uint8_t *at, *end;
  bool big_endian;
} xg_cursor;

/* At the start of a section of the file that holds `unit`. */
xg_cursor xg_cursor_open(const Dwarf_Die *unit, const char *section);

static inline const uint8_t *xg_take(xg_cursor *from, uint64_t size) {
  const uint8_t *start = from->at && size <= (uint64_t)(from->end - from->at) ? from->at : NULL;
  from->at = start ? start + size : NULL;
  return start;
}

static inline uint64_t xg_take_leb128(xg_cursor *from) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t *byte = xg_take(from, 1);
    value |= byte ? (uint64_t)(*byte & 0x7F) << shift : 0;
    if (!byte || *byte < 0x80)
      break;
  }
  return value;
}

uint64_t xg_take_fixed(xg_cursor *from, size_t size);
const char *xg_take_string(xg_cursor *from);

#endif

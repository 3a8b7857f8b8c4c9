/* Integers at any alignment, in either byte order. Callers check the bounds. */
#ifndef XG_SUPPORT_BYTES_H
#define XG_SUPPORT_BYTES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t xg_load16(const void *bytes, bool big_endian) {
  uint16_t value;
  memcpy(&value, bytes, sizeof value);
  return big_endian ? GUINT16_FROM_BE(value) : GUINT16_FROM_LE(value);
}

static inline uint32_t xg_load32(const void *bytes, bool big_endian) {
  uint32_t value;
  memcpy(&value, bytes, sizeof value);
  return big_endian ? GUINT32_FROM_BE(value) : GUINT32_FROM_LE(value);
}

static inline uint64_t xg_load64(const void *bytes, bool big_endian) {
  uint64_t value;
  memcpy(&value, bytes, sizeof value);
  return big_endian ? GUINT64_FROM_BE(value) : GUINT64_FROM_LE(value);
}

#endif

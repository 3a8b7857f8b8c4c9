/* Decodes ordinary function records several at a time, where the CPU can.
 *
 * Each function takes as many leading records as it is sure of, perhaps none, and returns their
 * number. The caller goes on one by one. `*time` is that of the record before, and is advanced. */
#ifndef XG_READ_XRAY_VECTOR_DECODE_H
#define XG_READ_XRAY_VECTOR_DECODE_H

#include "replay/events.h"

/* Of a little-endian basic log: while the bits of `owner_mask` in bytes 16 to 23 are those of
 * `owner`, and time does not fall. The records may lie where the events go, or further on. */
size_t xg_vector_decode_basic(const uint8_t *records, size_t most, uint64_t owner,
                              uint64_t owner_mask, uint64_t *time, xg_event *events);
size_t xg_vector_decode_fdr(const uint8_t *records, size_t most, uint8_t cpu, uint64_t *time,
                            xg_event *events);

#endif

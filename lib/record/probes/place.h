/* Where an object is at a function's entry, in terms that the runtime can follow. */
#ifndef XG_RECORD_PROBES_PLACE_H
#define XG_RECORD_PROBES_PLACE_H

#include "runtime/probes.h"

#include <limits.h>

enum { XG_MOST_PIECES = 4 };

typedef struct {
  uint64_t bit_offset, bits;
  xg_operand word;
} xg_piece_of_value;

/* Zeroed is nowhere, as for an argument that was optimised away. */
typedef struct {
  bool in_memory;
  xg_operand address;                       /* if so */
  xg_piece_of_value pieces[XG_MOST_PIECES]; /* else those that are known */
  unsigned piece_count;
  uint64_t bit_offset; /* of the object, in either */
} xg_place_of_value;

static inline xg_operand xg_operand_from(xg_operand_base base, uint64_t start) {
  return (xg_operand){.start = start, .base = (uint8_t)base, .bits = XG_WORD_BITS};
}

static inline xg_place_of_value xg_place_at(xg_operand address) {
  return (xg_place_of_value){.in_memory = true, .address = address};
}

static inline void xg_add_piece(xg_place_of_value *place, uint64_t bit_offset, uint64_t bits,
                                xg_operand word) {
  if (place->piece_count < XG_MOST_PIECES)
    place->pieces[place->piece_count++] = (xg_piece_of_value){bit_offset, bits, word};
}

/* These two are false if that takes more than an operand can hold. */

static inline bool xg_operand_add(xg_operand *operand, int64_t bytes) {
  if (!operand->loads) {
    operand->start += (uint64_t)bytes;
    return true;
  }
  int32_t *offset = &operand->offsets[operand->loads - 1];
  return !__builtin_add_overflow(*offset, bytes, offset);
}

static inline bool xg_operand_load(xg_operand *operand) {
  return operand->loads < XG_MOST_LOADS && ++operand->loads;
}

#endif

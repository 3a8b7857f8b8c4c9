/* Where the System V calling convention for x86-64 puts each argument. */
#ifndef XG_RECORD_PROBES_CONVENTION_H
#define XG_RECORD_PROBES_CONVENTION_H

#include "record/probes/place.h"
#include "record/probes/types.h"

/* What the arguments so far have used up. */
typedef struct {
  unsigned integers, vectors;
  uint64_t stack_bytes;
  bool lost; /* one of them was of a type that is not described */
} xg_convention;

/* A large result takes the first register. */
xg_convention xg_convention_begin(Dwarf_Die *function);
/* Nowhere for what is passed in vector registers. */
xg_place_of_value xg_convention_next(xg_convention *state, Dwarf_Die *type);
/* For want of types: where the argument at that index is, if all are integers or pointers. */
xg_place_of_value xg_integer_argument(unsigned index);

#endif

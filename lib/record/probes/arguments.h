/* A function's arguments, as its debug information has them at its entry. */
#ifndef XG_RECORD_PROBES_ARGUMENTS_H
#define XG_RECORD_PROBES_ARGUMENTS_H

#include "record/probes/place.h"
#include "record/probes/types.h"
#include "symbols/binary/binary.h"

/* One of the copies that the compiler has made of a function. */
typedef struct {
  xg_binary *binary;
  uint64_t address, bias;
  uint64_t body; /* the address after the compiler's sled, if it has one */
  bool is_clone; /* its symbol says that its arguments may not be those of the source */
} xg_function_copy;

typedef struct {
  const char *name;
  Dwarf_Die type;
  xg_place_of_value place;
} xg_argument_info;

/* An array in the order of the source, or NULL if the debug information has no types. */
GArray *xg_list_arguments(const xg_function_copy *copy);

/* In how many places of its own unit the function is inlined too. */
unsigned xg_count_inlined_copies(const xg_function_copy *copy);
/* Whether any function with that unqualified name was inlined. It reads all units. */
bool xg_was_inlined(xg_binary *binary, const char *name);

#endif

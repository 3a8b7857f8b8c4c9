/* Finding the functions of a compilation unit. Clang writes no links between siblings, so every
 * entry must be stepped over, and libdw's general way of doing that takes ten times as long. */
#ifndef XG_SYMBOLS_UNIT_FUNCTIONS_H
#define XG_SYMBOLS_UNIT_FUNCTIONS_H

#include <elfutils/libdw.h>

typedef void xg_function_entry_visitor(void *context, Dwarf_Die *function);

/* Visits each function that has code, as far as the unit is undamaged. */
void xg_visit_unit_functions(Dwarf_Die *unit, xg_function_entry_visitor *visit, void *context);

#endif

/* The shared objects that a program is linked with. */
#ifndef XG_SYMBOLS_LINKED_H
#define XG_SYMBOLS_LINKED_H

#include "symbols/objects.h"

/* Adds the maps of those that object 0 needs, under the numbers that XRay's runtime will give them;
 * a number that has a map keeps it. This runs the program's dynamic loader, as ldd does, so it is
 * only for a program that the user has asked to run. */
xg_error *xg_symbols_add_linked(xg_symbols *symbols, xg_notes *notes);

#endif

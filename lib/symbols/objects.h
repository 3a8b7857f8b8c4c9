/* What xg_symbols is, for the files of this folder. */
#ifndef XG_SYMBOLS_OBJECTS_H
#define XG_SYMBOLS_OBJECTS_H

#include "symbols/places.h"
#include "symbols/symbols.h"

struct xg_symbols {
  xg_map *objects[XG_OBJECTS]; /* by number; the program is 0 */
  bool recorded;               /* `record` saved these names for this very trace */
  xg_recording recording;      /* and what it had asked of XRay's runtime */
  xg_places places;
  xg_index jumps;
  bool sought_jumps;
  GMutex lock; /* around the maps' lookups */
};

xg_symbols *xg_symbols_create(void);
/* Moves over the maps of the objects that have none in `symbols`. */
void xg_symbols_take_missing(xg_symbols *symbols, xg_symbols *from);

/* Whether an id means the same function in both. Either may be NULL. */
bool xg_maps_equal(xg_map *a, xg_map *b);

/* The function with a trace's id and the map that holds it, or NULL. */
xg_map_function *xg_symbols_find(const xg_symbols *symbols, uint32_t id, xg_map **map);

#endif

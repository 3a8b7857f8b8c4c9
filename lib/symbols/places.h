/* What sampled addresses mean in the source, for the files of this folder and the saved names. */
#ifndef XG_SYMBOLS_PLACES_H
#define XG_SYMBOLS_PLACES_H

#include "symbols/map/map.h"

typedef struct {
  guint64 key; /* xg_pair of a function's id and an offset from its start */
  size_t count;
  xg_source_frame frames[]; /* that function's, and then those inlined there, outermost first */
} xg_code_line;

/* Zeroed is empty. */
typedef struct {
  GHashTable *lines; /* of xg_code_line */
  xg_map *inlined;   /* the inlined functions, by ids that no traced function has */
} xg_places;

/* An inlined function's id follows from what it is, so it is the same in every run. */
uint32_t xg_places_add_inlined(xg_places *places, const char *symbol, xg_location location);
/* Does nothing if the place is known. */
void xg_places_add(xg_places *places, int32_t offset, const xg_source_frame *frames, size_t count);
/* Finds a place, and if need be looks it up in the binary of `map`, which may be NULL. */
const xg_code_line *xg_places_find(xg_places *places, uint32_t id, int32_t offset, xg_map *map,
                                   const xg_map_function *function);
void xg_places_adopt(xg_places *places, const xg_places *other);
/* In order of their keys. Release it with g_list_free. */
GList *xg_places_sorted(const xg_places *places);
void xg_places_clear(xg_places *places);

#endif

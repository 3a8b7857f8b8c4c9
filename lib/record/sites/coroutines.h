/* Finds the functions that a compiler has made of C++ coroutines, by their symbols. */
#ifndef XG_RECORD_SITES_COROUTINES_H
#define XG_RECORD_SITES_COROUTINES_H

#include "record/sites/site.h"

/* Marks them in the object's map, and the functions that may free their frames. */
void xg_find_coroutines(xg_object *object);
/* Marks the entries that have a coroutine's frame as their argument, in an array of xg_site. */
void xg_mark_frame_entries(GArray *sites, const xg_object *object);

#endif

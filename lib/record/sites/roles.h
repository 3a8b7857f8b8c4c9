/* Gives the functions of an object's plan their ids, and so fills in its map. */
#ifndef XG_RECORD_SITES_ROLES_H
#define XG_RECORD_SITES_ROLES_H

#include "record/tracee/object.h"

/* Plans the object, unless that has been done, and traces all of it. Of one that has sleds, only
 * the landings are planned. */
xg_error *xg_trace_whole(xg_object *object, bool is_library);

/* For those who choose the functions themselves. */

/* The planned function gets that id, or a new one if it is 0. */
xg_error *xg_give_id(xg_object *object, uint32_t function, uint32_t id, bool is_library);
/* Tells the map where the tail calls go, once all have their ids. */
void xg_map_tail_calls(xg_object *object);

#endif

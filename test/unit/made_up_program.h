/* Functions for a collector that has no real program. */
#ifndef XG_TEST_MADE_UP_PROGRAM_H
#define XG_TEST_MADE_UP_PROGRAM_H

#include "record/collect/functions.h"

enum { MADE_UP_FUNCTIONS = 12, JUMPS_BY_POINTER = 1 };

static inline bool jumps_directly(uint32_t from, uint32_t to) {
  return from != JUMPS_BY_POINTER && (from + to) % 3 == 0;
}

static inline void make_up_functions(xg_functions *functions, xg_object *object) {
  *object = (xg_object){.map = xg_map_create("made up")};
  for (uint32_t from = 1; from <= MADE_UP_FUNCTIONS; from++) {
    xg_map_function *function = NULL;
    xg_error_free(xg_map_add_function(object->map, from, &function));
    for (uint32_t to = 0; to <= MADE_UP_FUNCTIONS; to++)
      if (to ? jumps_directly(from, to) : from == JUMPS_BY_POINTER)
        xg_add_reference(&function->jumps, (xg_reference){.id = to});
  }
  *functions = (xg_functions){.members = g_array_new(FALSE, FALSE, sizeof(xg_member))};
  g_array_append_vals(functions->members, &(xg_member){object, 0}, 1);
  functions->objects[0].count = MADE_UP_FUNCTIONS + 1;
  functions->objects[0].by_id = g_new0(xg_traced, MADE_UP_FUNCTIONS + 1);
  functions->objects[0].by_id->unchosen = true;
}

static inline void free_made_up(xg_functions *functions, xg_object *object) {
  xg_functions_clear(functions);
  xg_map_free(object->map);
}

#endif

/* A function's place in the source and its mark, in the syntaxes that several writers share. */
#ifndef XG_WRITE_PLACE_H
#define XG_WRITE_PLACE_H

#include "syntax/json.h"
#include "view/place.h"
#include "write/grid.h"

/* Beside a function's name. `function` may be NULL. */
static inline void xg_write_guess_json(xg_json *json, const xg_function *function) {
  if (function && function->guessed)
    xg_json_bool(json, "guessed", true);
}

/* Both clear the place. */

static inline void xg_write_place_json(xg_json *json, xg_place place) {
  if (place.file)
    xg_json_string(json, "file", place.file);
  if (place.line)
    xg_json_unsigned(json, "line", place.line);
  if (place.url)
    xg_json_string(json, "url", place.url);
  xg_place_clear(&place);
}

static inline void xg_grid_place(xg_grid *grid, xg_place place) {
  xg_grid_link(grid, place.text ? place.text : "", place.url);
  xg_place_clear(&place);
}

#endif

/* Reads the members "inlined" and "places" of saved names. */
#ifndef XG_SYMBOLS_SAVED_PLACES_H
#define XG_SYMBOLS_SAVED_PLACES_H

#include "symbols/places.h"
#include "syntax/json_tokens.h"

typedef struct xg_places_reader xg_places_reader;

xg_places_reader *xg_places_reader_create(void);
/* For every token of the file. */
xg_error *xg_places_reader_take(xg_places_reader *reader, const xg_json_token *token);
/* Adds what was read, and frees the reader. */
xg_error *xg_places_reader_finish(xg_places_reader *reader, xg_places *places);

#endif

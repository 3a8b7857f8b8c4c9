/* Writes the file that symbols/saved_names.h reads. */
#ifndef XG_WRITE_NAMES_SAVED_NAMES_H
#define XG_WRITE_NAMES_SAVED_NAMES_H

#include "symbols/saved_names.h"

#include <stdio.h>

/* Every function gets its symbol, so that traces of one build are known as such. Only the ids that
 * are keys of `called` get a source line, which is costly to find. */
void xg_write_saved_names(xg_symbols *symbols, const xg_index *called, const xg_saved_trace *trace,
                          FILE *out);

#endif

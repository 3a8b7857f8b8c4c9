/* The inputs that a user named, opened and recognised. */
#ifndef XG_READ_SOURCES_H
#define XG_READ_SOURCES_H

#include "read/dataset.h"

typedef struct {
  xg_input *input;
  const xg_reader *reader;
  xg_trace *trace;     /* if the format is one of traces */
  xg_symbols *symbols; /* if it has XRay's ids, and a map was given or found */
} xg_source;

/* Returns an array of xg_source pointers, which owns them. A folder gives several. */
xg_error *xg_sources_open(const char *const *paths, size_t count, const xg_load_options *options,
                          xg_notes *notes, GPtrArray **sources);

#endif

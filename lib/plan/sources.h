/* The inputs that a user named, opened and recognised. */
#ifndef XG_PLAN_SOURCES_H
#define XG_PLAN_SOURCES_H

#include "plan/dataset.h"

typedef struct {
  xg_input *input;
  const xg_reader *reader;
  xg_trace *trace;     /* if the format is one of traces */
  xg_symbols *symbols; /* if it has XRay's ids, and a map was given or found */
  xg_input *shelf;     /* see xg_input_park; each source hands it to the next */
} xg_source;

/* An array of xg_source pointers, which owns them. */
GPtrArray *xg_sources_create(void);
/* A folder gives several. */
xg_error *xg_sources_add_path(GPtrArray *sources, const char *path, const xg_load_options *options);
/* Takes over `input`. */
xg_error *xg_sources_add_input(GPtrArray *sources, xg_input *input, const xg_load_options *options);
xg_error *xg_source_read_profile(const xg_source *source, const xg_read_options *options,
                                 xg_profile *profile);
/* From `maps` if there are any, else from beside each trace. Sources with equal names end up
 * sharing one xg_symbols. */
xg_error *xg_sources_find_names(GPtrArray *sources, const char *const *maps, xg_notes *notes);

#endif

/* A trace that is too long to hold, for writers that put it in another form. */
#ifndef XG_ANALYZE_CONVERT_STREAM_H
#define XG_ANALYZE_CONVERT_STREAM_H

#include "analyze/convert/window.h"

typedef struct xg_stream xg_stream;

struct xg_stream {
  const char *title;
  bool fdr, constant_tsc, nonstop_tsc;
  bool has_own_names;   /* the trace carries them */
  bool has_counts;      /* of calls that have no records */
  xg_anomalies dropped; /* by the reader, in the last pass over the records */
  const char *lost;     /* as in xg_recording */
  uint64_t ticks_per_second;
  xg_window window; /* `records` and `calls` keep to it */
  /* NULL if the id has none. */
  const char *(*name)(const xg_stream *stream, uint32_t id, bool mangled);
  /* Each may be called once. `by_time` is as for xg_list_records. */
  xg_error *(*records)(xg_stream *stream, bool by_time, xg_record_visitor *visit, void *context);
  xg_error *(*calls)(xg_stream *stream, const xg_profile *profile, xg_boundary_visitor *visit,
                     void *context);
  void *source;
};

#endif

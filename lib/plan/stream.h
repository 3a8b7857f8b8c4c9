#ifndef XG_PLAN_STREAM_H
#define XG_PLAN_STREAM_H

#include "analyze/convert/stream.h"
#include "plan/dataset.h"

/* For a dataset of one trace, which must outlive the stream. Of `wanted`, the threads and the span
 * count. For a span, the trace must have been replayed. */
xg_error *xg_dataset_stream(xg_dataset *dataset, const xg_filter *wanted, xg_stream *stream);

#endif

#ifndef XG_PLAN_STREAM_H
#define XG_PLAN_STREAM_H

#include "analyze/convert/stream.h"
#include "plan/dataset.h"

/* For a dataset of one trace, which must outlive the stream. */
xg_stream xg_dataset_stream(xg_dataset *dataset);

#endif

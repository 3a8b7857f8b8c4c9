/* The pass before all others, which chooses the values that get rows of their own. */
#ifndef XG_ANALYZE_REQUESTS_SURVEY_H
#define XG_ANALYZE_REQUESTS_SURVEY_H

#include "replay/pass.h"

/* Fills new rows. A filter's patterns may name rows, so the survey goes without the filter. */
xg_error *xg_survey_labels(const xg_replay *replay, xg_label_rows *rows);

#endif

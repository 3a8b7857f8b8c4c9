/* The reducer that finds what a thread did while the slow calls of a span waited for it. */
#ifndef XG_ANALYZE_REQUESTS_MEANWHILE_H
#define XG_ANALYZE_REQUESTS_MEANWHILE_H

#include "analyze/tail/tail.h"

typedef struct xg_queue_study xg_queue_study;

/* For an explanation that has `queues`. It gets its tree from xg_queue_study_finish, which frees
 * the study. */
xg_queue_study *xg_queue_study_create(xg_explanation *explanation, const xg_profile *profile);
xg_reducer xg_queue_study_reducer(xg_queue_study *study);
void xg_queue_study_finish(xg_queue_study *study, xg_tree_limits limits);

#endif

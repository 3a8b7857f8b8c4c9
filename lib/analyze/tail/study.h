/* The reducer that explains tails, in one pass after the one that made the profile. */
#ifndef XG_ANALYZE_TAIL_STUDY_H
#define XG_ANALYZE_TAIL_STUDY_H

#include "analyze/tail/tail.h"

typedef struct xg_study xg_study;

/* The tail has had xg_tail_choose. */
xg_error *xg_study_create(xg_tail *tail, unsigned workers, xg_study **out);
void xg_study_free(xg_study *study);
xg_reducer xg_study_reducer(xg_study *study);
/* Completes the explanations, but for their call trees. */
xg_error *xg_study_finish(xg_study *study);

#endif

/* The reducer that explains tails, in one pass after the one that made the profile. */
#ifndef XG_ANALYZE_TAIL_EXPLAINER_H
#define XG_ANALYZE_TAIL_EXPLAINER_H

#include "analyze/tail/tail.h"

typedef struct xg_explainer xg_explainer;

/* The tail has had xg_tail_choose. */
xg_error *xg_explainer_create(xg_tail *tail, unsigned workers, xg_explainer **out);
void xg_explainer_free(xg_explainer *explainer);
xg_reducer xg_explainer_reducer(xg_explainer *explainer);
/* Completes the explanations, but for their call trees. */
xg_error *xg_explainer_finish(xg_explainer *explainer);

#endif

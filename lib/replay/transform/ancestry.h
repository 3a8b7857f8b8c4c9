/* The last transform. It gives each call its caller, and finds recursion. */
#ifndef XG_REPLAY_TRANSFORM_ANCESTRY_H
#define XG_REPLAY_TRANSFORM_ANCESTRY_H

#include "replay/reducer.h"

typedef struct xg_ancestry xg_ancestry;

xg_ancestry *xg_ancestry_create(unsigned workers);
void xg_ancestry_free(xg_ancestry *ancestry);
xg_reducer xg_ancestry_steps(xg_ancestry *ancestry);

#endif

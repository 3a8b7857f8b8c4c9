/* The last transform. It marks the outer calls of a recursion, and gives untimed ones their part of
 * the total. */
#ifndef XG_REPLAY_TRANSFORM_RECURSION_H
#define XG_REPLAY_TRANSFORM_RECURSION_H

#include "replay/reducer.h"

typedef struct xg_recursion xg_recursion;

xg_recursion *xg_recursion_create(unsigned workers);
void xg_recursion_free(xg_recursion *recursion);
xg_reducer xg_recursion_steps(xg_recursion *recursion);

#endif

/* Takes the tracer's cost, and the waits that the clock does not count, out of every call. */
#ifndef XG_REPLAY_TRANSFORM_CORRECT_H
#define XG_REPLAY_TRANSFORM_CORRECT_H

#include "profile/recording.h"
#include "replay/reducer.h"

typedef struct xg_corrector xg_corrector;

xg_corrector *xg_corrector_create(unsigned workers, xg_clock clock);
void xg_corrector_free(xg_corrector *corrector);
/* Before each input: the ticks that tracing added to each of its calls. */
void xg_corrector_set_cost(xg_corrector *corrector, uint64_t call_cost);
xg_reducer xg_corrector_steps(xg_corrector *corrector);

#endif

/* The reducer that finds how each timed function's samples are scaled. It sees the trace before any
 * filter, so that a function has the same time in every view. */
#ifndef XG_ANALYZE_COUNTED_SCALES_H
#define XG_ANALYZE_COUNTED_SCALES_H

#include "profile/recording.h"
#include "replay/reducer.h"

typedef struct xg_scales xg_scales;

xg_scales *xg_scales_create(unsigned workers, xg_clock clock);
void xg_scales_free(xg_scales *scales); /* accepts NULL */
xg_reducer xg_scales_reducer(xg_scales *scales);

/* These come after the pass. `owner` is a function of the batches. */
double xg_scale_of(const xg_scales *scales, uint32_t owner);
/* Sets what a recording says of its samples. */
void xg_scales_describe(const xg_scales *scales, xg_recording *recording);

#endif

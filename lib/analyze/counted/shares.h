/* How samples share a timed frame's running self time out among the frames above it. */
#ifndef XG_ANALYZE_COUNTED_SHARES_H
#define XG_ANALYZE_COUNTED_SHARES_H

#include "profile/recording.h"
#include "replay/calls.h"

#include <math.h>

/* Of one function, one stack, or one group of calls; in ticks. */
typedef struct {
  double running;
  double sampled;     /* the weight of all its samples */
  double in_recorder; /* a part of that */
} xg_sample_basis;

/* What a sample's weight is multiplied by. The measured time is never exceeded, and what samples
 * miss, such as time in the kernel, is not shared out. */
static inline double xg_sample_scale(xg_sample_basis basis) {
  const double in_program = basis.sampled - basis.in_recorder;
  return in_program > 0 ? CLAMP(basis.running, 0, basis.sampled) / in_program : 0;
}

static inline void xg_add_to_basis(xg_sample_basis *basis, const xg_log_detail *sample) {
  basis->sampled += (double)sample->amount;
  basis->in_recorder += sample->in_recorder ? (double)sample->amount : 0;
}

/* Whether self times hold a wait of this kind. */
static inline bool xg_clock_counts_wait(xg_clock clock, xg_wait_kind kind) {
  return xg_is_voluntary(kind) ? clock != XG_CLOCK_CPU
                               : kind == XG_PREEMPTED && clock == XG_CLOCK_WALL;
}

/* Never below 0. */
static inline uint64_t xg_add_ticks(uint64_t ticks, double more) {
  const uint64_t size = (uint64_t)MIN(round(fabs(more)), 0x1p62);
  return more < 0 ? ticks - MIN(ticks, size) : ticks + size;
}

#endif

#include "read/xray/fdr/fdr_rate.h"

#include "support/containers/array.h"

#include <math.h>
#include <stdlib.h>

enum { PAIRS = 9 };

/* A thread may be preempted between reading the one clock and the other. */
static const double slack_seconds = 0.012, slack_share = 0.02;
/* If the two rates differ by more than this, one of the clocks is not what we take it for. */
static const double largest_factor = 8;

static int compare_rates(const void *a, const void *b) {
  return XG_COMPARE(*(const double *)a, *(const double *)b);
}

uint64_t xg_fdr_true_rate(const xg_fdr_index *index, uint64_t stated) {
  const size_t pairs = MIN(index->count / 2, PAIRS);
  double rates[PAIRS];
  size_t contradicting = 0;
  for (size_t i = 0; stated && i < pairs; i++) {
    const xg_fdr_buffer *early = &index->buffers[i], *late = &index->buffers[index->count - 1 - i];
    if (!early->microseconds || late->first_time <= early->first_time)
      continue;
    double seconds = (double)(late->microseconds - early->microseconds) / 1e6;
    double ticks = (double)(late->first_time - early->first_time);
    if (fabs(ticks / (double)stated - seconds) > slack_seconds + slack_share * seconds)
      rates[contradicting++] = ticks / seconds;
    else if (seconds > 4 * slack_seconds)
      return 0;
  }
  if (!contradicting)
    return 0;
  qsort(rates, contradicting, sizeof *rates, compare_rates);
  double rate = rates[contradicting / 2], factor = rate / (double)stated;
  const bool likely = factor < largest_factor && factor > 1 / largest_factor;
  return likely && rate < (double)UINT64_MAX ? (uint64_t)rate : 0;
}

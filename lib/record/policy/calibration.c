#include "record/policy/calibration.h"

#include "runtime/events.h"
#include "support/containers/array.h"
#include "support/containers/index.h"

#include <glib.h>
#include <stdlib.h>

static int compare_trials(const void *a, const void *b) {
  return XG_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

void xg_calibration_add(xg_calibration *calibration, uint32_t ticks) {
  const uint64_t seen = ++calibration->seen;
  const uint64_t index = seen <= XG_KEPT_TRIALS ? seen - 1 : xg_hash(seen) % seen;
  if (index >= XG_KEPT_TRIALS)
    return;
  const size_t count = MIN(seen, XG_KEPT_TRIALS);
  calibration->trials[index] = ticks;
  qsort(calibration->trials, count, sizeof ticks, compare_trials);
  const uint64_t median = calibration->trials[(count - 1) / 2];
  calibration->call_cost = (median + XG_TRIAL_CALLS / 2) / XG_TRIAL_CALLS;
}

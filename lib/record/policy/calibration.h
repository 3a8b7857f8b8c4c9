/* What tracing one call costs, from the trials that traced threads make now and then. */
#ifndef XG_RECORD_POLICY_CALIBRATION_H
#define XG_RECORD_POLICY_CALIBRATION_H

#include <stdint.h>

enum { XG_KEPT_TRIALS = 255 };

/* Zeroed has seen none. */
typedef struct {
  uint32_t trials[XG_KEPT_TRIALS];
  uint64_t seen;
  uint64_t call_cost; /* in ticks: the median of a sample of all trials */
} xg_calibration;

void xg_calibration_add(xg_calibration *calibration, uint32_t ticks);

#endif

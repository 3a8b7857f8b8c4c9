/* From the readings of the runs to a change and its interval. */
#include "analyze/diff/runs.h"

#include <math.h>

bool xg_fit_change(xg_runs *table, size_t count, xg_change *change, xg_shift *fit) {
  bool nonzero[XG_SIDES] = {false};
  for (size_t i = 0; i < count; i++) {
    xg_reading *reading = &table->readings[i];
    nonzero[reading->after] |= reading->value > 0;
    reading->value = log(reading->value > 0 ? reading->value : 0.5);
  }
  if (!xg_fit_shift(table->readings, count, fit))
    return false;
  for (xg_side side = 0; side < XG_SIDES; side++)
    change->values[side] = nonzero[side] ? exp(fit->means[side]) : 0;
  change->measured = true;
  return true;
}

double xg_weigh_change(xg_runs *table, const xg_shift *fit, double variance, double freedom,
                       xg_change *change) {
  change->change = expm1(fit->shift);
  change->low = change->high = NAN;
  if (!table->diff->knows_noise)
    return 0;
  if (fit->freedom <= 0)
    return 1;
  unsigned whole_freedom = (unsigned)CLAMP(freedom + 0.5, 1, XG_MOST_FREEDOM);
  double error = sqrt(variance * fit->leverage), *bound = &table->bounds[whole_freedom];
  if (!*bound)
    *bound = xg_student_bound(0.025, whole_freedom);
  change->low = expm1(fit->shift - *bound * error);
  change->high = expm1(fit->shift + *bound * error);
  return error > 0 ? xg_student_tail(fabs(fit->shift) / error, whole_freedom) : !fit->shift;
}

xg_direction xg_direction_beyond(double shift, double threshold) {
  /* The threshold is a ratio either way, so that swapping the sides swaps the verdicts. */
  if (fabs(shift) < MAX(log1p(threshold) - 1e-9, 1e-9))
    return XG_UNCHANGED;
  return shift > 0 ? XG_SLOWER : XG_FASTER;
}

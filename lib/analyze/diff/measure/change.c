#include "analyze/diff/measure/change.h"

#include <math.h>

bool xg_fit_change(xg_runs *table, size_t count, xg_change *change, xg_shift *fit) {
  bool nonzero[XG_SIDES] = {false};
  for (size_t i = 0; i < count; i++) {
    xg_observation *observation = &table->observations[i];
    nonzero[observation->after] |= observation->value > 0;
    observation->value = log(observation->value > 0 ? observation->value : 0.5);
  }
  if (!xg_fit_shift(table->observations, count, fit))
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

#include "write/export.h"

#include <math.h>

const char *xg_export_unit(const xg_profile *profile) {
  return profile->unit ? profile->unit : profile->ticks_per_second ? "nanoseconds" : "ticks";
}

uint64_t xg_export_value(const xg_profile *profile, uint64_t value) {
  uint64_t rate = profile->ticks_per_second;
  if (profile->unit || !rate || rate == XG_NANOSECONDS)
    return MIN(value, INT64_MAX);
  double nanoseconds = round((double)value * (XG_NANOSECONDS / (double)rate));
  return nanoseconds < (double)INT64_MAX ? (uint64_t)nanoseconds : INT64_MAX;
}

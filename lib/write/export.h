/* What the exports for other programs share. */
#ifndef XG_WRITE_EXPORT_H
#define XG_WRITE_EXPORT_H

#include "profile/profile.h"

/* "nanoseconds"; "ticks" if the tick rate is unknown; or what the profile counts instead. */
const char *xg_export_unit(const xg_profile *profile);
/* A value of the profile in that unit, at most INT64_MAX. */
uint64_t xg_export_value(const xg_profile *profile, uint64_t value);

#endif

/* Says what a profile's numbers lack or still hold because of how the trace was recorded. */
#ifndef XG_ANALYZE_RECORDING_H
#define XG_ANALYZE_RECORDING_H

#include "profile/profile.h"

/* The ticks that XRay's own runtime may have added to each call, or 0 if that cannot be told. */
double xg_estimate_tracer_cost(const xg_profile *profile);

/* Short sentences for standard error, legends and reports. Free them with g_strfreev. */
char **xg_recording_remarks(const xg_profile *profile);
/* "Counted, not timed; its time is from 12 samples.", or NULL. Free it with g_free. */
char *xg_sampling_remark(const xg_calls *calls);

#endif

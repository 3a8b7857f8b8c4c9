/* Says what went wrong while a trace was recorded, and which setting mends it. */
#ifndef XG_ANALYZE_DIAGNOSE_H
#define XG_ANALYZE_DIAGNOSE_H

#include "profile/profile.h"

/* "48 unwound frames, 6 open calls", or NULL if there are no anomalies. Free it with g_free. */
char *xg_anomalies_summary(const xg_profile *profile);

/* Adds a few lines to the profile's notes. With `strict`, an anomaly is an error. */
xg_error *xg_diagnose(xg_profile *profile, bool strict);
void xg_note_anomalies(const xg_profile *profile, xg_notes *notes);

#endif

/* Exact statistics of the samples in several series, without sorting or copying them. */
#ifndef XG_PROFILE_SELECT_H
#define XG_PROFILE_SELECT_H

#include "profile/profile.h"
#include "profile/series.h"

/* Working memory for one thread. */
typedef struct xg_selector xg_selector;

xg_selector *xg_selector_create(void);
void xg_selector_free(xg_selector *selector);

typedef struct {
  const xg_percentile *percentiles;
  size_t percentile_count;
  bool histogram;
} xg_selection;

/* Sets count, min, max, sum, the percentiles and, if asked, the histogram. */
xg_error *xg_select(xg_selector *selector, const xg_series *const *series, size_t series_count,
                    const xg_selection *selection, xg_calls *calls);

/* Adds the number and the sum of the samples from `from` to `to`, both included. */
xg_error *xg_series_add_up(const xg_series *series, uint64_t from, uint64_t to, uint64_t *count,
                           uint64_t *sum);

#endif

/* Runs two commands in turns, until it is clear whether one is slower and where.
 * docs/verdict-method.md gives the method. */
#ifndef XG_COMPARE_COMPARE_H
#define XG_COMPARE_COMPARE_H

#include "analyze/diff/diff.h"
#include "plan/dataset.h"
#include "record/settings.h"

#define XG_USUAL_TIME_LIMIT 55.0

typedef struct {
  const char *commands[XG_SIDES];
  const char *revision, *build; /* if set, the commands run in builds of it and the working tree */
  double time_limit;            /* seconds, from when both are built */
  const char *keep;             /* a folder for the traced runs' profiles, or NULL */
  xg_choice choice;
  xg_pattern *library; /* as in xg_record_settings */
  const xg_load_options *load;
  const xg_request *request;
  bool strict; /* an anomaly in a trace is an error */
  xg_diff_options options;
  xg_notes *notes;
  /* Called between runs, when there may be new notes too, and with NULL at the end. */
  void (*report)(void *context, const char *status);
  void *context;
} xg_comparison;

/* If a signal stops it, the process ends by that, once nothing is left behind. */
xg_error *xg_compare(const xg_comparison *comparison, xg_diff **out);

#endif

/* Named measurements of whole runs, such as an EMON summary holds. */
#ifndef XG_PROFILE_METRICS_H
#define XG_PROFILE_METRICS_H

#include "profile/stat.h"
#include "support/notes.h"

enum { XG_MAX_METRIC_VALUES = 1 << 21 }; /* in one input */

/* Shared by the runs of one input. */
typedef struct {
  const char *name;
  char *key; /* see xg_metric_key */
} xg_metric_name;

typedef struct {
  const char *title;   /* "" unless the input calls the run something */
  GPtrArray *names;    /* of xg_metric_name, in the input's order */
  GArray *values;      /* of double, parallel to names; NAN where the input has none */
  GHashTable *by_name; /* to the index plus 1 */
  GHashTable *by_key;
} xg_metric_run;

typedef struct xg_metrics {
  xg_stat stat; /* what the reader should take; none for each metric's value over the whole run */
  GPtrArray *runs;
  xg_notes *notes;
  GHashTable *names;
  GStringChunk *texts;
} xg_metrics;

xg_metrics *xg_metrics_create(xg_stat stat);
void xg_metrics_free(xg_metrics *metrics);

xg_metric_run *xg_metrics_add_run(xg_metrics *metrics, const char *title);
/* Of two values under one name the first stays. False if they differ. */
bool xg_metric_run_add(xg_metrics *metrics, xg_metric_run *run, const char *name, double value);

/* What stays of a name from one version of Intel's formulas to the next. Free it with g_free. */
char *xg_metric_key(const char *name);
/* The value under that very name, else under the first name with that key, else NAN. */
double xg_metric_run_value(const xg_metric_run *run, const char *name, const char *key);

#endif

/* The steps of a comparison, and the table of runs that they share. */
#ifndef XG_ANALYZE_DIFF_RUNS_H
#define XG_ANALYZE_DIFF_RUNS_H

#include "analyze/diff/diff.h"
#include "analyze/diff/shift.h"
#include "profile/counterparts.h"

enum { XG_MOST_PEERS = 32, XG_MOST_FREEDOM = 100 };

/* Times are taken to vary by at least 1% between runs, which is what histograms resolve. */
#define XG_LEAST_VARIANCE 1e-4

typedef struct {
  const xg_profile *profile;
  xg_side side;
  const uint32_t *rows;        /* of each of its functions */
  uint32_t *functions;         /* of each row; 0 if the run did not call it */
  double scale;                /* from its ticks to the comparison's */
  double weight;               /* turns its sums into those of one run, if it merges several */
  double drift;                /* the logarithm of how slow its typical function was */
  double peers[XG_MOST_PEERS]; /* the logarithm of each peer's typical time */
  double *lent;                /* for each row, the self time of its callees that one side lacks */
} xg_run;

typedef struct {
  xg_diff *diff;
  size_t row_count;
  xg_run *runs;
  size_t run_count;
  bool has_drift; /* enough functions are called often enough to measure it */
  /* The often-called functions with the longest calls, of those that seem not to have changed. */
  uint32_t peers[XG_MOST_PEERS];
  size_t peer_count;
  uint32_t *keepers;    /* each row, or for one that a side lacks, its nearest caller on both */
  double whole;         /* the self time of a run of the base */
  xg_reading *readings; /* scratch, one for each run */
  double bounds[XG_MOST_FREEDOM + 1]; /* of a 95% interval, as far as they were needed */
} xg_runs;

/* Fewer calls than this in a run say little about a function's typical call. */
enum { XG_FEW_CALLS = 20 };

/* `diff` has its profiles and rows. */
void xg_runs_init(xg_runs *table, xg_diff *diff, const xg_profile *const *profiles,
                  const xg_matching *matching);
void xg_runs_clear(xg_runs *table);

/* False if the run has no such value. */
bool xg_run_value(const xg_runs *table, const xg_run *run, uint32_t row, xg_measure measure,
                  double *value);
/* A statistic of a row on one side, for one run; 0 if there is none. */
double xg_runs_mean(const xg_runs *table, uint32_t row, xg_side side, xg_stat stat);
/* A duration in the comparison's ticks; infinite if they are not known to be time. */
double xg_runs_ticks(const xg_runs *table, double seconds);

static inline bool xg_row_is_shared(const xg_diff_row *row) {
  return row->sides[XG_BASE] && row->sides[XG_HEAD];
}

/* change.c */

/* Fits table->readings, whose values are not yet logarithms, and sets the change's values. */
bool xg_fit_change(xg_runs *table, size_t count, xg_change *change, xg_shift *fit);
/* Sets the change and its interval. Returns the chance that noise alone moves a value so far. */
double xg_weigh_change(xg_runs *table, const xg_shift *fit, double variance, double freedom,
                       xg_change *change);
xg_direction xg_direction_beyond(double shift, double threshold);

/* The steps, in order. */

/* whole.c: fills in the root's changes. */
void xg_diff_measure_whole(xg_runs *table);
/* measure.c: fills in the other rows'. The result has for each row the change of its mean
 * self time with what it lent; free it with g_free. */
xg_change *xg_diff_measure(xg_runs *table);
/* blame.c: gives each row its direction and cause. */
void xg_diff_blame(const xg_runs *table, const xg_change *with_lent);
/* excuse.c, which blame.c calls before it judges the whole program. */
void xg_diff_excuse(const xg_runs *table);
/* locate.c */
void xg_diff_heed_timing(const xg_runs *table);

/* The ticks by which tracing a call may still show in the numbers. */
double xg_doubtful_cost(const xg_runs *table);
/* These give a value for each row; free them with g_free. */
double *xg_self_gains(const xg_runs *table);
double *xg_tracer_gains(const xg_runs *table);
void xg_acquit(xg_diff_row *row);

#endif

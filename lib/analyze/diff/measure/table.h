/* The value of each measure, for each row in each run. */
#ifndef XG_ANALYZE_DIFF_MEASURE_TABLE_H
#define XG_ANALYZE_DIFF_MEASURE_TABLE_H

#include "analyze/diff/match.h"
#include "analyze/diff/shift.h"

enum { XG_MOST_PEERS = 32, XG_MOST_FREEDOM = 100 };

/* Times are taken to vary by at least 1% between runs, which is what histograms resolve. */
#define XG_LEAST_VARIANCE 1e-4

typedef struct {
  const xg_profile *profile;
  xg_side side;
  uint32_t *functions;         /* of each row; 0 if the run did not call it */
  double scale;                /* from its ticks to the comparison's */
  double weight;               /* turns its sums into those of one run, if it merges several */
  double drift;                /* the logarithm of how slow its typical function was */
  double peers[XG_MOST_PEERS]; /* the logarithm of each peer's typical time */
  double *one_sided;           /* for each row, the self time of its callees that one side lacks */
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
  uint32_t *anchors; /* each row, or for one that a side lacks, its nearest caller on both */
  double whole;      /* the self time of a run of the base */
  xg_observation *observations;       /* scratch, one for each run */
  double bounds[XG_MOST_FREEDOM + 1]; /* of a 95% interval, as far as they were needed */
  /* For each row, the change of its mean self time with that of its callees that a side lacks. */
  xg_change *with_one_sided;
} xg_runs;

/* Fewer calls than this in a run say little about a function's typical call. */
enum { XG_FEW_CALLS = 20 };

/* `diff` has its profiles and rows. */
void xg_runs_init(xg_runs *table, xg_diff *diff, const xg_matched *matched);
void xg_runs_clear(xg_runs *table);

/* False if the run has no such value. */
bool xg_run_value(const xg_runs *table, const xg_run *run, uint32_t row, xg_measure measure,
                  double *value);
/* A statistic of a row on one side, for one run; 0 if there is none. */
double xg_runs_mean(const xg_runs *table, uint32_t row, xg_side side, xg_stat stat);
/* A duration in the comparison's ticks; infinite if they are not known to be time. */
double xg_runs_ticks(const xg_runs *table, double seconds);

#endif

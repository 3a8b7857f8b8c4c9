/* What goes into a comparison of two builds, and what comes out. */
#ifndef XG_ANALYZE_DIFF_MODEL_H
#define XG_ANALYZE_DIFF_MODEL_H

#include "analyze/diff/timing.h"
#include "profile/profile.h"

typedef enum { XG_BASE, XG_HEAD, XG_SIDES } xg_side;
extern const char *const xg_side_names[XG_SIDES];

typedef enum {
  XG_MEASURE_TYPICAL, /* the mean self time of the middle half of the calls; of few, the median */
  XG_MEASURE_CALLS,   /* the number of calls, ended or not */
  XG_MEASURE_MEAN,    /* the mean self time of a call, or all self time if calls are not counted */
  XG_MEASURE_TAIL,    /* the 99th percentile of a call's self time */
  XG_MEASURE_STAT,    /* the statistic that the user chose */
  XG_MEASURE_MEDIAN,  /* of self time; only reported, since it jumps where calls are of two kinds */
  XG_MEASURE_REPETITION, /* the time of a benchmark, in the row that answers for it */
  XG_MEASURE_HOLDING,    /* how long the functions that changed wait for it, in a run */
  XG_MEASURE_COUNT_,
} xg_measure;

/* One measure on both sides. */
typedef struct {
  bool measured;
  double values[XG_SIDES]; /* the geometric mean of the runs */
  double change;           /* 0.2 for 20% more, with the machine's drift taken out */
  double low, high;        /* its 95% interval; NAN with one run a side */
  double effect;           /* the time that it adds to a run, or saves if below 0 */
  xg_direction direction;  /* unchanged unless it is large enough and stands out from the noise */
} xg_change;

/* Library code that is charged to a row, or a function that waits for it. */
typedef struct {
  const char *name; /* NULL if there is no more */
  double effect;
  bool waits;
} xg_diff_part;

enum { XG_DIFF_PARTS = 3 };

typedef struct {
  xg_diff_part beneath[XG_DIFF_PARTS]; /* largest first */
  const xg_function *sides[XG_SIDES];  /* in xg_diff.sides; NULL where it was never called */
  xg_change changes[XG_MEASURE_COUNT_];
  xg_direction direction; /* unchanged unless the function is to blame */
  xg_measure cause;       /* the change that tells most about it */
  bool follows;           /* it changed only because a caller or callee did */
} xg_diff_row;

/* Indexes into xg_diff.rows, largest effect first. */
typedef struct {
  uint32_t *rows;
  size_t count;
} xg_diff_list;

typedef struct {
  double threshold;     /* the smallest change that counts: 0.1 for 10% */
  bool threshold_given; /* only then can a single run a side fail a check */
  xg_stat stat;         /* none: go by typical, calls, mean and tail */
  const char *per;      /* the function whose call is the unit of work, or NULL to find out */
} xg_diff_options;

#define XG_USUAL_THRESHOLD 0.1

/* Something that is repeated, and judged by the time of one repetition: one of a harness's named
 * benchmarks, or a loop that was found in the traces. */
typedef struct {
  const char *name;
  const char *unit;  /* the function whose calls are a loop's repetitions; else NULL */
  double calls;      /* of that on the head, for each one on the base in the same repetition */
  bool on[XG_SIDES]; /* whether each side has it */
  xg_timing timing;
} xg_benchmark;

typedef struct xg_loops xg_loops;

typedef struct {
  const xg_profile *const *runs; /* the base's and then the head's, loaded with histograms */
  size_t counts[XG_SIDES];

  /* The rest is what compare knows beyond the traces. */
  xg_timing timing; /* of the whole program */
  const xg_benchmark *benchmarks;
  size_t benchmark_count;
  bool named_benchmarks;       /* they are a harness's, and not the listed loops */
  const xg_loops *loops;       /* if they have been found already */
  const xg_profile *throttled; /* a run of the base that was stopped for most of the time */
  /* For each run that was of one named benchmark, the iterations of its last round; else 0. */
  const double *iterations;
} xg_diff_input;

/* What timed turns have shown beyond the threshold. Anything slower outweighs all that is faster.
 */
xg_direction xg_timed_direction(const xg_diff_input *input, double threshold);

typedef enum {
  XG_PASSES,
  XG_FAILS,
  XG_UNDECIDED, /* the runs vary too much to tell */
  XG_UNKNOWN,   /* one run a side, and no threshold */
} xg_outcome;

/* In all three profiles a function's id is the index of its row, and the tick rate is the same. */
typedef struct xg_diff {
  xg_profile *sides[XG_SIDES]; /* each side's runs merged, so sums cover all of them */
  xg_profile *both;            /* every function, at the index of its row, and every edge */
  size_t run_counts[XG_SIDES]; /* inputs; one that merges several runs stands for their mean */
  xg_diff_options options;
  bool knows_noise;       /* there are enough runs to tell change from noise */
  bool unevenly_filtered; /* some inputs were saved with a filter, and some without */
  bool approximate;       /* the chosen statistic is read off histograms */
  bool adjusted;          /* the machine's drift is taken out of the functions' changes */

  xg_outcome outcome;
  bool by_turns;    /* timed turns decided, and the traces only say where */
  xg_timing timing; /* of the whole program; without pairs unless it was timed */
  xg_benchmark *benchmarks;
  size_t benchmark_count;
  bool named_benchmarks; /* as in the input */
  bool of_harness;       /* only the time in a known harness's benchmarks counts */
  uint32_t suspect;      /* the row with most of a cost that is below the threshold, or the root */
  size_t unconfirmed;    /* rows that were slower in the traces alone */
  size_t by_tracer;      /* rows whose change the cost of tracing could explain */
  double tracer_effect;  /* what that cost could add to a run */
  /* As many as both->function_count. The root's stands for the whole program: its typical is the
   * speed of a typical function, and its mean is all self time together. It is listed only if the
   * listed functions do not explain its change. */
  xg_diff_row *rows;
  xg_diff_list regressions, improvements;
  xg_diff_list added, removed; /* one that costs or saves time is in a list above too */
  xg_diff_list others;         /* the rest of the functions that both sides called */
} xg_diff;

/* A change matters if it is this share of a run; tails and counts show only a part of theirs. */
#define XG_NOTABLE_SHARE 0.005
#define XG_NOTABLE_PARTIAL_SHARE 0.001
/* It also matters if it is this large in itself. Only many calls' typical time gets the low floor:
 * one write of the trace's buffer can move any other measure, and the same way in every run. */
#define XG_NOTABLE_TYPICAL_SECONDS 200e-9
#define XG_NOTABLE_SECONDS 100e-6
#define XG_NOTABLE_CALLS 100

static inline bool xg_row_is_shared(const xg_diff_row *row) {
  return row->sides[XG_BASE] && row->sides[XG_HEAD];
}

/* A row's function on the head, or else on the base, and that side. NULL for the root. */
const xg_function *xg_diff_latest(const xg_diff *diff, uint32_t row, const xg_profile **side);

/* The calls between two rows on one side, or NULL. */
const xg_calls *xg_diff_edge(const xg_diff *diff, xg_side side, uint32_t caller, uint32_t callee);
/* Like xg_calls_value, but counts and sums are for one run. `calls` may be NULL. */
bool xg_diff_value(const xg_diff *diff, xg_side side, const xg_calls *calls, xg_stat stat,
                   double *value);

/* Whether a change's value means something on this side. An added function has only its mean. */
bool xg_diff_has_value(const xg_diff *diff, uint32_t row, xg_measure measure, xg_side side);

static inline bool xg_stat_adds_up(xg_stat stat) {
  return stat.kind == XG_STAT_COUNT || stat.kind == XG_STAT_SUM || stat.kind == XG_STAT_SELF ||
         stat.kind == XG_STAT_TOTAL;
}

static inline const xg_change *xg_diff_cause(const xg_diff_row *row) {
  return &row->changes[row->cause];
}

#endif

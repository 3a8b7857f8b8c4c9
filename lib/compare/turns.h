/* The state of a comparison, and the kinds of turn that it takes. In a turn, each side runs once.
 */
#ifndef XG_COMPARE_TURNS_H
#define XG_COMPARE_TURNS_H

#include "analyze/diff/normalise/loops.h"
#include "compare/compare.h"
#include "compare/google_benchmark.h"
#include "compare/revision.h"
#include "compare/scoreboard.h"

/* One of Google Benchmark's. */
typedef struct {
  char *own_name;
  bool calm[XG_SIDES]; /* it has been seen to make iterations without waiting */
} xg_named_benchmark;

typedef struct {
  const xg_comparison *asked;
  xg_runner runner;
  xg_checkouts checkouts;
  gint64 start;
  double longest_run; /* seconds */

  xg_record_settings settings; /* of the traced turns */
  GPtrArray *profiles[XG_SIDES];
  GArray *iterations[XG_SIDES]; /* of double, for each of those: see xg_diff_input */
  xg_profile *throttled;

  xg_scoreboard whole;      /* with one row, or none if the whole program's time says nothing */
  xg_scoreboard benchmarks; /* Google Benchmark's, or the listed loops */
  GArray *named;            /* of xg_named_benchmark, parallel to those if they are its */
  xg_loops *loops;
  struct xg_loop_turns *loop_turns;
  const xg_harness_request *unheard; /* for a Google Benchmark whose report goes elsewhere */
} xg_turns;

static inline double xg_turns_elapsed(const xg_turns *turns) {
  return (double)(g_get_monotonic_time() - turns->start) / G_USEC_PER_SEC;
}

/* How one side is to run. */
typedef struct {
  const xg_record_settings *settings; /* NULL for an untraced run */
  const xg_load_options *load;
  const xg_harness_request *harness;
  bool throttled;
  /* If set, it sees the traces before they are gone. */
  xg_error *(*inspect)(xg_turns *turns, xg_side side, xg_dataset *traces,
                       const xg_profile *profile);
} xg_run_plan;

typedef struct {
  double seconds;
  long waits; /* how often its processes blocked */
  xg_profile *profile;
  GArray *results;
} xg_run_outcome;

/* Clear the outcomes, which start zeroed, even after an error. */
xg_error *xg_run_both(xg_turns *turns, const xg_run_plan *plan, xg_run_outcome outcomes[XG_SIDES]);
void xg_outcomes_clear(xg_run_outcome outcomes[XG_SIDES]);
const char *xg_side_title(const xg_turns *turns, xg_side side);

/* Traces both sides, and adds to the profiles. With a request, `results` gets what Google Benchmark
 * reported on each side, if it ran. */
xg_error *xg_take_traced_turn(xg_turns *turns, const xg_harness_request *request,
                              GArray *results[XG_SIDES]);
/* Traces the base while it gets a part of the time. A failure only means that there is no profile.
 */
xg_error *xg_take_throttled_run(xg_turns *turns);

/* These add to the scoreboards. */
xg_error *xg_take_timed_turn(xg_turns *turns);
/* `chosen` has the benchmarks' indexes, as guint. */
xg_error *xg_take_harness_turn(xg_turns *turns, const GArray *chosen, double least_seconds);

/* An error if the folder holds runs already, or cannot be written. */
xg_error *xg_prepare_keeping(const char *folder);

#endif

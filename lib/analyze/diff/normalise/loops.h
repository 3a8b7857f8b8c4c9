/* Loops whose number of repetitions is not part of the work: they run to a deadline, calibrate
 * themselves, or were named by --per. They go by symbols, so they apply to any run of the builds.
 *
 * Of the calls that a loop makes in a fixed proportion, the rarest is the unit of work, so more
 * of the others are a regression. What several loops call is scaled by an estimate, so it is
 * compared by its mean, and is blamed only if a loop changed too. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_LOOPS_H
#define XG_ANALYZE_DIFF_NORMALISE_LOOPS_H

#include "analyze/diff/model.h"
#include "support/text/pattern.h"

/* The calls that count a loop's repetitions on one side. */
typedef struct {
  const char *caller; /* NULL for any */
  const char *callee;
  double calls; /* for each repetition: 1, unless the sides are known to differ */
} xg_loop_counter;

typedef struct {
  const char *name, *unit; /* for people: the loop, and the counted function's full name */
  bool listed;             /* it takes enough time to be judged by itself */
  xg_loop_counter counters[XG_SIDES];
} xg_loop;

struct xg_loops {
  GArray *items;               /* of xg_loop */
  GHashTable *edges[XG_SIDES]; /* from a caller to a table from a callee to its loop's number */
  GHashTable *traced;          /* the names that a run must trace to measure them */
  bool of_harness;             /* a known harness runs them, so all else is its own work */
  const char *uncounted;       /* a function with such a loop, for which there is no unit */
  GStringChunk *strings;
};

xg_loops *xg_loops_create(void);
void xg_loops_free(xg_loops *loops);

static inline xg_loop *xg_loop_at(const xg_loops *loops, guint index) {
  return &g_array_index(loops->items, xg_loop, index);
}

/* What tells a function from the others of its build. */
static inline const char *xg_loop_key(const xg_function *function) {
  return function->id == XG_ROOT ? "" : function->symbol ? function->symbol : function->name;
}

static inline uint64_t xg_common_divisor(uint64_t a, uint64_t b) {
  return b ? xg_common_divisor(b, a % b) : a;
}

/* Makes these calls a part of the loop. */
void xg_loops_add_edge(xg_loops *loops, guint loop, xg_side side, const xg_function *caller,
                       const xg_function *callee);

/* For each edge of the profile, the index of its loop plus 1, or 0. Free it with g_free. */
guint *xg_loops_of_edges(const xg_loops *loops, const xg_profile *profile, xg_side side);

/* For one run. The time includes the self time of the function that has the loop. */
typedef struct {
  double units, seconds;
} xg_loop_cost;

/* One for each loop; free them with g_free. `rest` gets the seconds that are in none. */
xg_loop_cost *xg_loops_measure(const xg_loops *loops, const xg_profile *profile, xg_side side,
                               double *rest);

/* For recording no more than xg_loops_measure needs. */
xg_error *xg_loops_pattern(const xg_loops *loops, xg_pattern **out);

xg_error *xg_fail_without_unit(const xg_loops *loops);

#endif

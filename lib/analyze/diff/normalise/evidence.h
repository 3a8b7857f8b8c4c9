/* Tells a number of calls that the clock chose from one that the work needs.
 *
 * Any of these is a sign of the clock:
 *
 * - A run that `compare` throttles makes far fewer calls.
 * - The number of calls varies from run to run, and their time does not.
 * - One side makes fewer calls, and they take as long in all.
 * - The numbers of calls are those of rounds that double.
 *
 * Calls are no loop if those beneath them stay the same, as with batches, or if they are a round
 * number that is the same in every run. A loop that lasts much longer on one side, or that runs
 * beside another thread's fixed work, is taken for a wait. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_EVIDENCE_H
#define XG_ANALYZE_DIFF_NORMALISE_EVIDENCE_H

#include "analyze/diff/normalise/edges.h"

typedef struct {
  const xg_matched *matched;
  const xg_profile *both;      /* the runs merged */
  const size_t *first_edges;   /* of that */
  const xg_profile *throttled; /* or NULL */
  GHashTable *in_throttled;    /* its functions, by xg_loop_key */
} xg_evidence;

/* `caller` is of XG_ANY_CALLER. */

/* Whether each call of the caller makes the same number of these, in every run of both sides. */
bool xg_follows_caller(const xg_evidence *evidence, const xg_edge_runs *caller,
                       const xg_edge_runs *edge);
/* Whether that number differs between the runs of one side. */
bool xg_varies_by_run(const xg_evidence *evidence, const xg_edge_runs *caller,
                      const xg_edge_runs *edge);
bool xg_goes_by_clock(const xg_evidence *evidence, const xg_edge_runs *caller,
                      const xg_edge_runs *edge);
/* For a known harness's loop: the head's calls for each of the base's in a repetition. */
double xg_ratio_of_calls(const xg_evidence *evidence, const xg_edge_runs *edge);
/* Whether its calls are the rounds of a calibration, each several times as long as the last. */
bool xg_takes_growing_batches(const xg_evidence *evidence, uint32_t row);
/* The share of a run that this function's own code takes, if the clock chooses its amount; else 0.
 */
double xg_uncounted_share(const xg_evidence *evidence, const xg_edge_runs *function);

#endif

#include "analyze/diff/model.h"

const char *const xg_side_names[XG_SIDES] = {"base", "head"};

xg_direction xg_timed_direction(const xg_diff_input *input, double threshold) {
  xg_direction found = xg_timing_direction(&input->timing, threshold);
  for (size_t i = 0; i < input->benchmark_count && found != XG_SLOWER; i++) {
    const xg_direction own = xg_timing_direction(&input->benchmarks[i].timing, threshold);
    found = own ? own : found;
  }
  return found;
}

const xg_function *xg_diff_latest(const xg_diff *diff, uint32_t row, const xg_profile **side) {
  const xg_side latest = diff->rows[row].sides[XG_HEAD] ? XG_HEAD : XG_BASE;
  *side = diff->sides[latest];
  return diff->rows[row].sides[latest];
}

const xg_calls *xg_diff_edge(const xg_diff *diff, xg_side side, uint32_t caller, uint32_t callee) {
  const xg_function *functions = diff->sides[side]->functions;
  const xg_function *from = caller == XG_ROOT ? functions : diff->rows[caller].sides[side];
  const xg_function *to = diff->rows[callee].sides[side];
  const xg_edge *edge = from && to
                            ? xg_profile_find_edge(diff->sides[side], (uint32_t)(from - functions),
                                                   (uint32_t)(to - functions))
                            : NULL;
  return edge ? &edge->calls : NULL;
}

bool xg_diff_value(const xg_diff *diff, xg_side side, const xg_calls *calls, xg_stat stat,
                   double *value) {
  if (!calls || !xg_calls_value(diff->sides[side], calls, stat, value))
    return false;
  if (xg_stat_adds_up(stat))
    *value /= (double)diff->sides[side]->runs;
  return true;
}

bool xg_diff_has_value(const xg_diff *diff, uint32_t row, xg_measure measure, xg_side side) {
  const xg_change *change = &diff->rows[row].changes[measure];
  if (row == XG_ROOT && measure == XG_MEASURE_TYPICAL)
    return false; /* only its ratio is known */
  return change->measured || change->values[side] > 0;
}

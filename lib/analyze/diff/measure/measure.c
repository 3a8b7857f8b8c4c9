#include "analyze/diff/measure/measure.h"

#include "analyze/diff/measure/functions.h"
#include "analyze/diff/measure/whole.h"

static void copy_benchmarks(const xg_diff_input *input, xg_diff *diff) {
  diff->benchmark_count = input->benchmark_count;
  diff->benchmarks = g_memdup2(input->benchmarks, input->benchmark_count * sizeof(xg_benchmark));
  for (size_t i = 0; i < diff->benchmark_count; i++)
    diff->benchmarks[i].name = xg_profile_text(diff->both, diff->benchmarks[i].name);
}

/* Turns have timed them already, or else the runs do. */
static void list_loops(const xg_diff_input *input, const xg_normalised *normalised,
                       xg_runs *table) {
  xg_diff *diff = table->diff;
  const xg_loops *loops = normalised->loops;
  unsigned listed = 0;
  for (guint i = 0; i < loops->items->len; i++)
    listed += xg_loop_at(loops, i)->listed;
  diff->benchmarks = g_new(xg_benchmark, listed);
  double *seconds = g_new(double, table->run_count);
  for (guint i = 0; i < loops->items->len; i++) {
    const xg_loop *loop = xg_loop_at(loops, i);
    if (!loop->listed)
      continue;
    xg_timing timing = {.others = listed - 1};
    for (size_t run = 0; run < table->run_count; run++)
      seconds[run] = normalised->costs[run][i].seconds / MAX(normalised->costs[run][i].units, 1);
    if (input->benchmark_count)
      timing = input->benchmarks[diff->benchmark_count].timing;
    else
      xg_measure_benchmark(table, seconds, &timing);
    diff->benchmarks[diff->benchmark_count++] =
        (xg_benchmark){xg_profile_text(diff->both, loop->name),
                       xg_profile_text(diff->both, loop->unit),
                       loop->counters[XG_HEAD].calls,
                       {true, true},
                       timing};
  }
  g_free(seconds);
}

void xg_diff_measure(const xg_diff_input *input, const xg_normalised *normalised, xg_diff *diff,
                     xg_runs *table) {
  xg_runs_init(table, diff, &normalised->matched);
  xg_measure_whole(table);
  xg_measure_functions(table);
  /* How often a function with a loop is called is the harness's choice too. */
  for (size_t row = 1; row < table->row_count; row++)
    if (normalised->marks[row] & XG_ROW_HAS_LOOP)
      diff->rows[row].changes[XG_MEASURE_CALLS].direction = XG_UNCHANGED;
  diff->of_harness = normalised->loops->of_harness;
  if (input->named_benchmarks)
    copy_benchmarks(input, diff);
  else
    list_loops(input, normalised, table);
}

#include "compare/turns.h"

#include "analyze/diagnose.h"
#include "support/output.h"
#include "write/writer.h"

#include <sys/resource.h>

/* A run is taken to hang once it has lasted as long as the time limit, and longer than these. */
static const double least_patience = 8, runs_of_patience = 5, runs_for_every_call = 50;

/* A shell and a program block this often just by starting and ending. */
enum { WAITS_OF_A_START = 6 };
/* Of wall time to processor time: below it, a benchmark neither waited nor was preempted. */
static const double calm_ratio = 1.02;

void xg_outcomes_clear(xg_run_outcome outcomes[XG_SIDES]) {
  for (xg_side side = 0; side < XG_SIDES; side++) {
    xg_profile_free(outcomes[side].profile);
    g_clear_pointer(&outcomes[side].results, g_array_unref);
  }
}

const char *xg_side_title(const xg_turns *turns, xg_side side) {
  return turns->asked->revision ? turns->checkouts.titles[side] : turns->asked->commands[side];
}

/* The traces are gone when the next run begins, and their names are not worth a note. */
static xg_error *load_run(xg_turns *turns, xg_side side, const xg_run_plan *plan,
                          const GPtrArray *traces, xg_profile **profile) {
  xg_dataset *dataset = NULL;
  const bool protecting = xg_protect_inputs(false);
  xg_error *error =
      xg_dataset_open((const char *const *)traces->pdata, traces->len, plan->load, &dataset);
  if (!error)
    error = xg_dataset_profile(dataset, turns->asked->request, profile);
  if (!error && plan->inspect)
    error = plan->inspect(turns, side, dataset, *profile);
  if (!error && turns->asked->revision)
    error = xg_checkouts_relocate(&turns->checkouts, side, profile);
  xg_protect_inputs(protecting);
  xg_dataset_close(dataset);
  if (error)
    return error;
  (*profile)->title = xg_profile_text(*profile, xg_side_title(turns, side));
  (*profile)->runs = 1;
  const char *lost = (*profile)->recording.lost;
  return lost ? xg_fail("'%s': calls were lost: %s", xg_side_title(turns, side), lost) : NULL;
}

static double patience_for(const xg_turns *turns, const xg_run_plan *plan) {
  const bool every_call = plan->settings && !xg_counts(plan->settings, &plan->settings->choice);
  return MAX(MAX(turns->asked->time_limit, least_patience),
             turns->longest_run * (every_call ? runs_for_every_call : runs_of_patience));
}

static long count_waits(void) {
  struct rusage usage;
  return getrusage(RUSAGE_CHILDREN, &usage) == 0 ? usage.ru_nvcsw : 0;
}

static xg_error *run_side(xg_turns *turns, xg_side side, const xg_run_plan *plan,
                          xg_run_outcome *outcome) {
  const xg_comparison *asked = turns->asked;
  char *title = asked->revision ? g_strdup_printf("'%s' in %s", asked->commands[side],
                                                  xg_side_title(turns, side))
                                : g_strdup_printf("'%s'", asked->commands[side]);
  xg_command command = {asked->commands[side], title, turns->checkouts.folders[side],
                        patience_for(turns, plan), .throttled = plan->throttled};
  GPtrArray *traces = g_ptr_array_new_with_free_func(g_free);
  xg_harness_run harness;
  xg_error *error = NULL;
  if (plan->harness) {
    error = xg_harness_begin(&harness, turns->runner.folder, command.text, *plan->harness);
    command.text = harness.command;
  }
  const double before = xg_turns_elapsed(turns);
  const long earlier_waits = count_waits();
  if (!error)
    error = plan->settings ? xg_runner_trace(&turns->runner, &command, plan->settings, traces)
                           : xg_runner_time(&turns->runner, &command, &outcome->seconds);
  outcome->waits = count_waits() - earlier_waits;
  if (!plan->throttled)
    turns->longest_run = MAX(turns->longest_run, xg_turns_elapsed(turns) - before);
  if (plan->harness) {
    outcome->results = error ? NULL : xg_harness_results();
    xg_error *unread = xg_error_wrap(xg_harness_end(&harness, outcome->results), "%s", title);
    error = error ? error : unread;
  }
  if (!error && plan->settings)
    error = load_run(turns, side, plan, traces, &outcome->profile);
  g_ptr_array_unref(traces);
  g_free(title);
  return error;
}

/* Whichever runs second may find the caches warmer, so the order is drawn by lot. */
xg_error *xg_run_both(xg_turns *turns, const xg_run_plan *plan, xg_run_outcome outcomes[XG_SIDES]) {
  const xg_side first = g_random_boolean() ? XG_HEAD : XG_BASE;
  xg_error *error = run_side(turns, first, plan, &outcomes[first]);
  return error ? error : run_side(turns, !first, plan, &outcomes[!first]);
}

static char *kept_path(const char *folder, xg_side side, guint number) {
  return g_strdup_printf("%s/%s.%u.json", folder, xg_side_names[side], number);
}

/* Runs of an earlier comparison would be taken for these by a wildcard. */
xg_error *xg_prepare_keeping(const char *folder) {
  if (g_mkdir_with_parents(folder, 0777) != 0)
    return xg_fail_errno("%s: cannot make this folder", folder);
  char *first = kept_path(folder, XG_BASE, 1);
  xg_error *error =
      g_file_test(first, G_FILE_TEST_EXISTS)
          ? xg_fail("%s holds runs already; empty it, or give --keep another folder", folder)
          : xg_output_check(first);
  g_free(first);
  return error;
}

static xg_error *write_profile(void *profile, FILE *out) {
  const xg_writer *writer;
  xg_error *error = xg_writer_find(XG_WRITES_GRAPH, "json", NULL, &writer);
  return error ? error : xg_writer_run(writer, &(xg_document){.profile = profile}, out);
}

static xg_error *add_traced_run(xg_turns *turns, xg_side side, xg_run_outcome *outcome) {
  xg_profile *profile = g_steal_pointer(&outcome->profile);
  const GArray *results = outcome->results;
  const double iterations =
      results && results->len == 1 ? g_array_index(results, xg_harness_result, 0).iterations : 0;
  g_ptr_array_add(turns->profiles[side], profile);
  g_array_append_val(turns->iterations[side], iterations);
  xg_error *error = xg_diagnose(profile, turns->asked->strict);
  char *path = !error && turns->asked->keep
                   ? kept_path(turns->asked->keep, side, turns->profiles[side]->len)
                   : NULL;
  if (path)
    error = xg_output_write(path, write_profile, profile);
  g_free(path);
  return error;
}

xg_error *xg_take_traced_turn(xg_turns *turns, const xg_harness_request *request,
                              GArray *results[XG_SIDES]) {
  xg_run_outcome outcomes[XG_SIDES] = {0};
  const xg_run_plan plan = {&turns->settings, turns->asked->load,
                            .harness = request ? request : turns->unheard};
  xg_error *error = xg_run_both(turns, &plan, outcomes);
  for (xg_side side = 0; side < XG_SIDES && !error; side++) {
    error = add_traced_run(turns, side, &outcomes[side]);
    if (results)
      results[side] = g_steal_pointer(&outcomes[side].results);
  }
  xg_outcomes_clear(outcomes);
  return error;
}

xg_error *xg_take_throttled_run(xg_turns *turns) {
  xg_run_outcome outcomes[XG_SIDES] = {0};
  const xg_run_plan plan = {&turns->settings, turns->asked->load, .throttled = true};
  xg_error *error = run_side(turns, XG_BASE, &plan, outcomes);
  xg_profile_free(turns->throttled);
  turns->throttled = error ? NULL : g_steal_pointer(&outcomes->profile);
  xg_outcomes_clear(outcomes);
  if (!turns->runner.stopping_signal)
    g_clear_pointer(&error, xg_error_free);
  return error;
}

xg_error *xg_take_timed_turn(xg_turns *turns) {
  xg_run_outcome outcomes[XG_SIDES] = {0};
  xg_error *error = xg_run_both(turns, &(xg_run_plan){0}, outcomes);
  if (!error)
    xg_scoreboard_score(&turns->whole, 0,
                        (double[]){outcomes[XG_BASE].seconds, outcomes[XG_HEAD].seconds});
  return error;
}

/* Whether the benchmarks lost time on both sides, though their processes hardly ever blocked. */
static bool were_preempted(const xg_turns *turns, const xg_run_outcome outcomes[XG_SIDES]) {
  bool preempted = turns->asked->load->clock != XG_CLOCK_WALL;
  for (xg_side side = 0; side < XG_SIDES; side++) {
    double seconds = 0, running = 0;
    for (guint i = 0; i < outcomes[side].results->len; i++) {
      const xg_harness_result *result =
          &g_array_index(outcomes[side].results, xg_harness_result, i);
      seconds += result->seconds * result->iterations;
      running += result->running * result->iterations;
    }
    preempted &= outcomes[side].waits <= WAITS_OF_A_START && seconds > calm_ratio * running;
  }
  return preempted;
}

/* Wall time holds a benchmark's waits, but also the time that other programs took from it.
 * Processor time has neither, so it stands in only on a busy machine, and for a benchmark that does
 * not wait. */
static void score_benchmark(xg_turns *turns, guint index,
                            const xg_harness_result *const results[XG_SIDES], bool preempted) {
  bool *calm = g_array_index(turns->named, xg_named_benchmark, index).calm;
  double seconds[XG_SIDES], running[XG_SIDES];
  for (xg_side side = 0; side < XG_SIDES; side++) {
    seconds[side] = results[side]->seconds;
    running[side] = results[side]->running;
    calm[side] |= seconds[side] < calm_ratio * running[side] ||
                  (preempted && running[side] && results[side]->iterations > 4 * WAITS_OF_A_START);
  }
  xg_scoreboard_score(&turns->benchmarks, index,
                      preempted && calm[XG_BASE] && calm[XG_HEAD] ? running : seconds);
}

xg_error *xg_take_harness_turn(xg_turns *turns, const GArray *chosen, double least_seconds) {
  const xg_scoreboard *board = &turns->benchmarks;
  GPtrArray *names = g_ptr_array_new();
  for (guint i = 0; i < chosen->len; i++)
    g_ptr_array_add(
        names,
        g_array_index(turns->named, xg_named_benchmark, g_array_index(chosen, guint, i)).own_name);
  const xg_harness_request request = {least_seconds, names->len < turns->named->len ? names : NULL};
  xg_run_outcome outcomes[XG_SIDES] = {0};
  xg_error *error = xg_run_both(turns, &(xg_run_plan){.harness = &request}, outcomes);
  const xg_harness_result *(*results)[XG_SIDES] = g_malloc0_n(turns->named->len, sizeof *results);
  for (xg_side side = 0; side < XG_SIDES && !error; side++) {
    for (guint i = 0, index; i < outcomes[side].results->len; i++) {
      const xg_harness_result *result =
          &g_array_index(outcomes[side].results, xg_harness_result, i);
      if (!result->failure && xg_scoreboard_find(board, result->name, &index))
        results[index][side] = result;
    }
  }
  const bool preempted = !error && were_preempted(turns, outcomes);
  for (guint i = 0; i < chosen->len && !error; i++) {
    const guint index = g_array_index(chosen, guint, i);
    if (results[index][XG_BASE] && results[index][XG_HEAD])
      score_benchmark(turns, index, results[index], preempted);
    else
      error = xg_fail("'%s': the benchmark %s failed or did not run, though it did before",
                      xg_side_title(turns, results[index][XG_BASE] ? XG_HEAD : XG_BASE),
                      xg_scoreboard_at(board, index)->name);
  }
  g_free(results);
  xg_outcomes_clear(outcomes);
  g_ptr_array_unref(names);
  return error;
}

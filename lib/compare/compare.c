/* First it finds out what kind of benchmark it has. Turns that are timed in the way that suits it
 * then say whether the program changed, and traced ones say where.
 *
 * The warm-up is the first traced turn, and further ones get the time that is left. A turn of
 * Google Benchmark takes its wall time, or its processor time if the machine is busy and the
 * benchmark is seen not to wait. Only the benchmarks that changed most are traced. A program
 * with threads is judged by its wall time for the same work, so that lost parallelism shows. */
#include "compare/loop_turns.h"

#include "analyze/diff/normalise/harness.h"
#include "analyze/diff/word.h"

#include <string.h>

enum { USUAL_TRACED = 2, MOST_TRACED = 5, TRACED_FOR_A_STATISTIC = 8, FEWEST_TIMED = 3 };
enum { MOST_TRACED_BENCHMARKS = 8, PLANNED_TURNS = 25 };

/* What Google Benchmark is asked to spend on each benchmark. With finding its number of iterations
 * it takes about twice that. Many short turns cancel more noise than a few long ones. */
static const double roll_call_seconds = 0.001, least_seconds = 0.005, usual_seconds = 0.05;

static bool is_by_statistic(const xg_turns *turns) {
  return turns->asked->options.stat.kind != XG_STAT_NONE;
}

static void report(const xg_turns *turns, guint timed, guint open) {
  const xg_scoreboard *whole = &turns->whole;
  GString *status = g_string_new(NULL);
  g_string_printf(status, "%.0f s of %.0f: %u timed and %u traced turns", xg_turns_elapsed(turns),
                  turns->asked->time_limit, timed, turns->profiles[XG_HEAD]->len);
  if (turns->benchmarks.benchmarks->len > 1 && open)
    g_string_append_printf(status, ", %u still unclear", open);
  else if (whole->benchmarks->len && xg_scoreboard_at(whole, 0)->timing.pairs)
    g_string_append_printf(status, ", so far %s",
                           xg_human_change(xg_scoreboard_at(whole, 0)->timing.change).text);
  turns->asked->report(turns->asked->context, status->str);
  g_string_free(status, TRUE);
}

/* Release its arrays with clear_input. */
static xg_diff_input make_input(const xg_turns *turns) {
  GPtrArray *runs = g_ptr_array_new();
  GArray *iterations = g_array_new(FALSE, FALSE, sizeof(double));
  xg_diff_input input = {.throttled = turns->throttled,
                         .loops = turns->loops,
                         .benchmarks = (const xg_benchmark *)turns->benchmarks.benchmarks->data,
                         .benchmark_count = turns->benchmarks.benchmarks->len,
                         .named_benchmarks = turns->named->len};
  for (xg_side side = 0; side < XG_SIDES; side++) {
    input.counts[side] = turns->profiles[side]->len;
    g_ptr_array_extend(runs, turns->profiles[side], NULL, NULL);
    g_array_append_vals(iterations, turns->iterations[side]->data, turns->iterations[side]->len);
  }
  input.runs = (const xg_profile *const *)g_ptr_array_free(runs, FALSE);
  input.iterations = (const double *)g_array_free(iterations, FALSE);
  if (turns->whole.benchmarks->len)
    input.timing = xg_scoreboard_at(&turns->whole, 0)->timing;
  return input;
}

static void clear_input(xg_diff_input *input) {
  g_free((void *)input->runs);
  g_free((void *)input->iterations);
}

static void forget_traces(xg_turns *turns) {
  for (xg_side side = 0; side < XG_SIDES; side++) {
    g_ptr_array_set_size(turns->profiles[side], 0);
    g_array_set_size(turns->iterations[side], 0);
  }
}

/* The first run's rounds were too short to show a loop. */
static xg_error *trace_longer_rounds(xg_turns *turns) {
  forget_traces(turns);
  return xg_take_traced_turn(turns, NULL, NULL);
}

/* Takes traced turns until there are `wanted`, or `needed` if time is up. */
static xg_error *trace_more(xg_turns *turns, guint needed, guint wanted,
                            const xg_harness_request *request, double turn_seconds) {
  xg_error *error = NULL;
  for (guint count; !error && (count = turns->profiles[XG_HEAD]->len) < wanted;) {
    const double before = xg_turns_elapsed(turns);
    if (count >= needed && before + 1.2 * turn_seconds >= turns->asked->time_limit)
      break;
    error = xg_take_traced_turn(turns, request, NULL);
    turn_seconds = xg_turns_elapsed(turns) - before;
    report(turns, 0, 0);
  }
  return error;
}

static xg_direction direction_so_far(const xg_turns *turns) {
  xg_diff_input input = make_input(turns);
  const xg_direction direction = xg_timed_direction(&input, turns->asked->options.threshold);
  clear_input(&input);
  return direction;
}

/* Until every verdict is clear, or time is up. Once there is a regression, the last third is kept
 * for finding where it is. */
static xg_error *take_timed_turns(xg_turns *turns, xg_error *(*take_turn)(xg_turns *)) {
  const double threshold = turns->asked->options.threshold;
  bool last = false;
  for (guint count = 1, open = 1; open && !last; count++) {
    const double before = xg_turns_elapsed(turns);
    xg_error *error = take_turn(turns);
    if (error)
      return error;
    const double now = xg_turns_elapsed(turns);
    const double limit =
        turns->asked->time_limit * (direction_so_far(turns) == XG_SLOWER ? 2.0 / 3 : 1);
    last = count >= FEWEST_TIMED && (is_by_statistic(turns) || now + 1.5 * (now - before) > limit);
    open = xg_scoreboard_judge(&turns->whole, threshold, last) +
           xg_scoreboard_judge(&turns->benchmarks, threshold, last);
    report(turns, count, open);
  }
  return NULL;
}

/* Google Benchmark */

/* A benchmark that fails on one side would otherwise pass as added or removed. */
static xg_error *enrol_benchmarks(xg_turns *turns, GArray *const results[XG_SIDES]) {
  xg_scoreboard *board = &turns->benchmarks;
  guint shared = 0, index;
  for (xg_side side = 0; side < XG_SIDES; side++) {
    for (guint i = 0; i < results[side]->len; i++) {
      const xg_harness_result *result = &g_array_index(results[side], xg_harness_result, i);
      const bool known = xg_scoreboard_find(board, result->name, &index);
      if (result->failure && known)
        return xg_fail("the benchmark %s runs on the base, but not on the head: %s", result->name,
                       result->failure);
      if (result->failure)
        continue;
      if (!known) {
        index = xg_scoreboard_append(board, result->name);
        xg_scoreboard_at(board, index)->on[!side] = false;
        g_array_append_vals(turns->named,
                            &(xg_named_benchmark){.own_name = g_strdup(result->own_name)}, 1);
      }
      xg_scoreboard_at(board, index)->on[side] = true;
      shared += known;
    }
  }
  return shared ? NULL
                : xg_fail("the two sides have no Google Benchmark in common that runs, so there is "
                          "nothing to compare");
}

static double longest_asked(const xg_turns *turns) {
  const double stated = xg_harness_stated_seconds(turns->asked->commands[XG_HEAD]);
  return stated > 0 ? stated : usual_seconds;
}

/* Those that may wait run apart, so that the others can be shown not to. */
static xg_error *take_turn_of_unclear(xg_turns *turns) {
  GArray *groups[] = {g_array_new(FALSE, FALSE, sizeof(guint)),
                      g_array_new(FALSE, FALSE, sizeof(guint))};
  for (guint i = 0; i < turns->named->len; i++) {
    const bool *calm = g_array_index(turns->named, xg_named_benchmark, i).calm;
    if (xg_scoreboard_is_open(&turns->benchmarks, i))
      g_array_append_val(groups[calm[XG_BASE] && calm[XG_HEAD]], i);
  }
  const double left = turns->asked->time_limit - xg_turns_elapsed(turns);
  const double affordable = left / PLANNED_TURNS / XG_SIDES / (groups[0]->len + groups[1]->len) / 2;
  const double seconds = MIN(MAX(affordable, least_seconds), longest_asked(turns));
  xg_error *error = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
    if (!error && groups[i]->len)
      error = xg_take_harness_turn(turns, groups[i], seconds);
    g_array_unref(groups[i]);
  }
  return error;
}

static bool has_relative(const GPtrArray *names, const char *name) {
  const size_t size = strcspn(name, "/");
  for (guint i = 0; i < names->len; i++)
    if (strcspn(names->pdata[i], "/") == size && strncmp(names->pdata[i], name, size) == 0)
      return true;
  return false;
}

/* Those that changed most. Of one function with several arguments, a trace would show a mix. */
static GPtrArray *choose_for_tracing(const xg_turns *turns, xg_direction direction) {
  GPtrArray *names = g_ptr_array_new();
  while (names->len < MOST_TRACED_BENCHMARKS) {
    char *best = NULL;
    double most = 0;
    for (guint i = 0; i < turns->named->len; i++) {
      const xg_timing *timing = &xg_scoreboard_at(&turns->benchmarks, i)->timing;
      char *name = g_array_index(turns->named, xg_named_benchmark, i).own_name;
      if (xg_timing_direction(timing, turns->asked->options.threshold) != direction ||
          direction * timing->change <= most || has_relative(names, name))
        continue;
      best = name;
      most = direction * timing->change;
    }
    if (!best)
      break;
    g_ptr_array_add(names, best);
  }
  return names;
}

static xg_error *compare_by_harness(xg_turns *turns) {
  xg_error *error = take_timed_turns(turns, take_turn_of_unclear);
  const xg_direction direction = error ? XG_UNCHANGED : direction_so_far(turns);
  if (!direction)
    return error;
  GPtrArray *names = choose_for_tracing(turns, direction);
  forget_traces(turns);
  error = trace_more(turns, USUAL_TRACED, MOST_TRACED,
                     &(xg_harness_request){MIN(usual_seconds, longest_asked(turns)), names}, 0);
  g_ptr_array_unref(names);
  return error;
}

/* Any other program */

static xg_error *find_loops(xg_turns *turns) {
  g_clear_pointer(&turns->loops, xg_loops_free);
  xg_diff_input input = make_input(turns);
  xg_error *error = xg_diff_find_loops(&input, &turns->asked->options, &turns->loops);
  clear_input(&input);
  return error;
}

/* A loop that goes by the clock does less in a throttled run, and fixed work only takes longer.
 * That is about three runs, so it is left out where it would take much of the time. */
static xg_error *probe_for_loops(xg_turns *turns) {
  const xg_comparison *asked = turns->asked;
  xg_error *error = find_loops(turns);
  if (error || asked->options.per || turns->loops->of_harness ||
      3 * turns->longest_run > MAX(asked->time_limit, XG_USUAL_TIME_LIMIT) / 5)
    return error;
  error = xg_take_throttled_run(turns);
  return error ? error : find_loops(turns);
}

static xg_error *time_loops(xg_turns *turns) {
  xg_scoreboard_clear(&turns->whole);
  xg_scoreboard_init(&turns->whole);
  if (!turns->loops->of_harness)
    xg_scoreboard_append(&turns->whole, "");
  for (guint i = 0; i < turns->loops->items->len; i++)
    if (xg_loop_at(turns->loops, i)->listed)
      xg_scoreboard_append(&turns->benchmarks, xg_loop_at(turns->loops, i)->name);
  return take_timed_turns(turns, xg_take_loop_turn);
}

static xg_error *locate_change(xg_turns *turns, double turn_seconds) {
  const bool changed = direction_so_far(turns);
  return trace_more(turns, changed && turns->loop_turns ? USUAL_TRACED : 1,
                    changed ? MOST_TRACED : USUAL_TRACED, NULL, turn_seconds);
}

/* A flag in a script overrides the variable that would send the report to us. */
static void check_unheard(xg_turns *turns) {
  static const xg_harness_request short_rounds = {0.05, NULL};
  const xg_profile *profile = turns->profiles[XG_HEAD]->pdata[0];
  for (size_t i = 1; i < profile->function_count && !turns->asked->options.per; i++)
    if (xg_is_google_benchmark(profile->functions[i].name))
      turns->unheard = &short_rounds;
  if (turns->unheard)
    xg_note(turns->asked->notes, "Google Benchmark sent its report elsewhere, so traces time its "
                                 "benchmarks; without --benchmark_out, its own times count");
}

static xg_error *compare_programs(xg_turns *turns) {
  const double turn_seconds = xg_turns_elapsed(turns);
  check_unheard(turns);
  xg_error *error = turns->unheard ? trace_longer_rounds(turns) : NULL;
  if (!error)
    error = probe_for_loops(turns);
  if (!error && !turns->loops->items->len && turns->loops->of_harness)
    return xg_fail_without_unit(turns->loops);
  if (!error && !turns->loops->items->len) {
    xg_scoreboard_append(&turns->whole, "");
    error = take_timed_turns(turns, xg_take_timed_turn);
    if (!error)
      error = locate_change(turns, turn_seconds);
    /* Only several runs show a loop that goes by processor time. */
    if (!error)
      error = find_loops(turns);
  }
  if (error || !turns->loops->items->len)
    return error;
  error = time_loops(turns);
  return error ? error : locate_change(turns, turn_seconds);
}

/* The traces alone decide, as in diff. */
static xg_error *compare_by_statistic(xg_turns *turns) {
  xg_error *error = trace_more(turns, 1, 1, NULL, 0);
  const double turn_seconds = xg_turns_elapsed(turns);
  xg_scoreboard_append(&turns->whole, "");
  if (!error)
    error = take_timed_turns(turns, xg_take_timed_turn);
  return error ? error
               : trace_more(turns, USUAL_TRACED, TRACED_FOR_A_STATISTIC, NULL, turn_seconds);
}

/* The first traced turn warms up, and shows at once whether the builds can be traced. */
static xg_error *take_turns(xg_turns *turns) {
  if (is_by_statistic(turns))
    return compare_by_statistic(turns);
  GArray *results[XG_SIDES] = {NULL};
  const xg_harness_request roll_call = {roll_call_seconds, NULL};
  xg_error *error =
      xg_take_traced_turn(turns, turns->asked->options.per ? NULL : &roll_call, results);
  const bool named = !error && results[XG_BASE] && (results[XG_BASE]->len || results[XG_HEAD]->len);
  if (named)
    error = enrol_benchmarks(turns, results);
  for (xg_side side = 0; side < XG_SIDES; side++)
    g_clear_pointer(&results[side], g_array_unref);
  report(turns, 0, 0);
  return error ? error : named ? compare_by_harness(turns) : compare_programs(turns);
}

static xg_error *build_both(xg_turns *turns) {
  const xg_comparison *asked = turns->asked;
  xg_error *error = xg_checkouts_make(&turns->runner, asked->revision, &turns->checkouts);
  for (xg_side side = 0; side < XG_SIDES && !error; side++) {
    char *status = g_strdup_printf("building %s", turns->checkouts.titles[side]);
    asked->report(asked->context, status);
    g_free(status);
    error = xg_checkouts_build(&turns->checkouts, &turns->runner, side, asked->build);
  }
  return error;
}

static void clear_turns(xg_turns *turns) {
  for (xg_side side = 0; side < XG_SIDES; side++) {
    g_ptr_array_unref(turns->profiles[side]);
    g_array_unref(turns->iterations[side]);
  }
  xg_profile_free(turns->throttled);
  xg_scoreboard_clear(&turns->whole);
  xg_scoreboard_clear(&turns->benchmarks);
  for (guint i = 0; i < turns->named->len; i++)
    g_free(g_array_index(turns->named, xg_named_benchmark, i).own_name);
  g_array_unref(turns->named);
  xg_loops_free(turns->loops);
  xg_loop_turns_free(turns->loop_turns);
  xg_checkouts_clear(&turns->checkouts);
}

xg_error *xg_compare(const xg_comparison *comparison, xg_diff **out) {
  xg_turns turns = {.asked = comparison,
                    .settings = {.choice = comparison->choice, .library = comparison->library},
                    .named = g_array_new(FALSE, FALSE, sizeof(xg_named_benchmark))};
  for (xg_side side = 0; side < XG_SIDES; side++) {
    turns.profiles[side] = g_ptr_array_new_with_free_func((GDestroyNotify)xg_profile_free);
    turns.iterations[side] = g_array_new(FALSE, FALSE, sizeof(double));
  }
  xg_scoreboard_init(&turns.whole);
  xg_scoreboard_init(&turns.benchmarks);
  xg_error *error = xg_runner_open(&turns.runner, comparison->notes);
  if (!error && comparison->keep)
    error = xg_prepare_keeping(comparison->keep);
  if (!error && comparison->revision)
    error = build_both(&turns);
  turns.start = g_get_monotonic_time();
  if (!error)
    error = take_turns(&turns);
  if (!error) {
    xg_diff_input input = make_input(&turns);
    error = xg_diff_create(&input, &comparison->options, out);
    clear_input(&input);
  }
  if (turns.runner.stopping_signal) /* they would tell of a run that we killed */
    g_ptr_array_set_size(comparison->notes, 0);
  comparison->report(comparison->context, NULL);
  xg_runner_close(&turns.runner);
  clear_turns(&turns);
  return error;
}

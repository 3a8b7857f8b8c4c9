/* Where a repetition's own code is inlined, the unit is a function that it may call several times,
 * and a change may make that more. A known harness begins with a round of one repetition, which
 * shows the number. Else it is what the counts of all runs have in common. */
#include "compare/loop_turns.h"

#include <math.h>
#include <string.h>

enum { UNTHROTTLED_OPENING_TURNS = 2, MOST_OPENING_TURNS = 16 };
/* That counts which differ share a factor by luck. */
static const double telling_chance = 1e-3;

typedef struct {
  xg_loop_cost *costs[XG_SIDES];
  double rest[XG_SIDES];    /* the seconds outside loops */
  double overlap[XG_SIDES]; /* the run's time, as a part of that of its threads */
  bool throttled;           /* so its counts differ from the others', but its times say nothing */
} loop_turn;

struct xg_loop_turns {
  xg_pattern *traced;
  double *amounts; /* for each loop, the units of a run that both sides are measured for */
  uint64_t (*first_rounds)[XG_SIDES]; /* for each loop, its unit's calls in those; 0 if unknown */
};

void xg_loop_turns_free(xg_loop_turns *state) {
  if (!state)
    return;
  xg_pattern_unref(state->traced);
  g_free(state->amounts);
  g_free(state->first_rounds);
  g_free(state);
}

/* The calls of a loop's unit in the first two calls of its function. */
typedef struct {
  uint32_t function, unit; /* ids */
  unsigned round;          /* how many calls of the function have begun */
  bool inside;
  unsigned open_units;
  uint64_t calls[2];
} opening;

static xg_error *count_opening_calls(void *context, const xg_piece *piece) {
  GArray *openings = context;
  for (opening *each = (opening *)openings->data; each < (opening *)openings->data + openings->len;
       each++) {
    for (size_t i = 0; i < piece->event_count && each->round <= 2; i++) {
      const xg_event *event = &piece->events[i];
      const bool enters = event->kind == XG_ENTER || event->kind == XG_ENTER_WITH_ARGUMENT;
      if (!xg_is_timed(event) || (event->id != each->function && event->id != each->unit))
        continue;
      if (event->id == each->function)
        each->round += each->inside = enters;
      else if (enters && !each->open_units++ && each->inside && each->round <= 2)
        each->calls[each->round - 1]++;
      else if (!enters)
        each->open_units -= each->open_units > 0;
    }
  }
  return NULL;
}

static uint32_t id_of(const xg_profile *profile, const char *key) {
  for (size_t i = 1; key && i < profile->function_count; i++)
    if (strcmp(xg_loop_key(&profile->functions[i]), key) == 0)
      return profile->functions[i].id;
  return 0;
}

/* A second round of two or ten times the calls shows that none of them was set-up. */
static xg_error *read_first_rounds(xg_turns *turns, xg_side side, xg_dataset *traces,
                                   const xg_profile *profile) {
  if (!xg_dataset_has_calls(traces))
    return NULL;
  GArray *openings = g_array_new(FALSE, FALSE, sizeof(opening));
  for (guint i = 0; i < turns->loops->items->len; i++) {
    const xg_loop_counter *counter = &xg_loop_at(turns->loops, i)->counters[side];
    const opening each = {.function = id_of(profile, counter->caller),
                          .unit = id_of(profile, counter->callee)};
    g_array_append_val(openings, each);
  }
  xg_error *error = xg_dataset_visit_events(traces, count_opening_calls, openings);
  for (guint i = 0; i < openings->len; i++) {
    const uint64_t *calls = g_array_index(openings, opening, i).calls;
    turns->loop_turns->first_rounds[i][side] =
        calls[1] == 2 * calls[0] || calls[1] == 10 * calls[0] ? calls[0] : 0;
  }
  g_array_unref(openings);
  return error;
}

static void clear_turn(void *item) {
  loop_turn *turn = item;
  g_free(turn->costs[XG_BASE]);
  g_free(turn->costs[XG_HEAD]);
}

static xg_error *measure_turn(xg_turns *turns, bool first, loop_turn *turn) {
  const xg_loops *loops = turns->loops;
  const xg_record_settings settings = {
      .choice = {.only = turns->loop_turns->traced, .skip = turns->asked->choice.skip}};
  const xg_load_options *given = turns->asked->load;
  const xg_load_options load = {.jobs = given->jobs, .raw = given->raw, .clock = given->clock};
  const xg_run_plan plan = {&settings, &load, turns->unheard, turn->throttled,
                            .inspect = first && loops->of_harness ? read_first_rounds : NULL};
  xg_run_outcome outcomes[XG_SIDES] = {0};
  xg_error *error = xg_run_both(turns, &plan, outcomes);
  for (xg_side side = 0; side < XG_SIDES && !error; side++) {
    const xg_profile *profile = outcomes[side].profile;
    turn->costs[side] = xg_loops_measure(loops, profile, side, &turn->rest[side]);
    double seconds = turn->rest[side];
    for (guint i = 0; i < loops->items->len && !error; i++) {
      seconds += turn->costs[side][i].seconds;
      if (xg_loop_at(loops, i)->listed && !turn->costs[side][i].units)
        error = xg_fail("'%s': a run made no call of %s, which is the unit of work",
                        xg_side_title(turns, side), xg_loop_at(loops, i)->unit);
    }
    const bool threaded =
        MAX(outcomes[XG_BASE].profile->threads, outcomes[XG_HEAD].profile->threads) > 1;
    turn->overlap[side] =
        threaded && seconds ? xg_profile_seconds(profile, (double)profile->duration) / seconds : 1;
  }
  xg_outcomes_clear(outcomes);
  return error;
}

/* The whole program's time is what it would be if each loop had done its usual amount. */
static void score_turn(xg_turns *turns, const loop_turn *turn) {
  const xg_loops *loops = turns->loops;
  double whole[] = {turn->rest[XG_BASE], turn->rest[XG_HEAD]};
  for (guint i = 0, listed = 0; i < loops->items->len; i++) {
    double seconds[XG_SIDES];
    for (xg_side side = 0; side < XG_SIDES; side++) {
      seconds[side] = turn->costs[side][i].seconds / MAX(turn->costs[side][i].units, 1);
      whole[side] += seconds[side] * turns->loop_turns->amounts[i];
    }
    if (xg_loop_at(loops, i)->listed)
      xg_scoreboard_score(&turns->benchmarks, listed++, seconds);
  }
  for (xg_side side = 0; side < XG_SIDES; side++)
    whole[side] *= turn->overlap[side];
  if (turns->whole.benchmarks->len)
    xg_scoreboard_score(&turns->whole, 0, whole);
}

/* The greatest common divisor of a loop's counts on one side, and how many of those differ. */
static uint64_t common_factor(const GArray *taken, guint loop, xg_side side, guint *distinct) {
  uint64_t factor = 0;
  *distinct = 0;
  for (guint i = 0; i < taken->len; i++) {
    const double calls = g_array_index(taken, loop_turn, i).costs[side][loop].units;
    bool seen = false;
    for (guint j = 0; j < i; j++)
      seen |= g_array_index(taken, loop_turn, j).costs[side][loop].units == calls;
    *distinct += !seen;
    factor = xg_common_divisor(factor, (uint64_t)calls);
  }
  return factor;
}

/* The head's calls for each of the base's in a repetition, or 0 if more turns may yet show that. */
static double ratio_of_calls(const xg_turns *turns, const GArray *taken, guint loop) {
  uint64_t calls[XG_SIDES];
  guint distinct[XG_SIDES] = {0};
  for (xg_side side = 0; side < XG_SIDES; side++)
    calls[side] = turns->loops->of_harness ? turns->loop_turns->first_rounds[loop][side]
                                           : common_factor(taken, loop, side, &distinct[side]);
  if (!calls[XG_BASE] || !calls[XG_HEAD] || !xg_loop_at(turns->loops, loop)->listed ||
      turns->asked->options.per)
    return 1;
  bool known = true;
  for (xg_side side = 0; side < XG_SIDES && !turns->loops->of_harness; side++) {
    const uint64_t extra = calls[side] / xg_common_divisor(calls[XG_BASE], calls[XG_HEAD]);
    /* On a steady machine, only the throttled turns differ. */
    if (extra > 1 && 2 * distinct[side] + UNTHROTTLED_OPENING_TURNS < taken->len)
      return 1;
    known &= extra == 1 ||
             (distinct[side] > 3 && pow((double)extra, 0.5 - distinct[side]) < telling_chance);
  }
  return known ? (double)calls[XG_HEAD] / (double)calls[XG_BASE] : 0;
}

static xg_error *take_opening_turns(xg_turns *turns, GArray *taken) {
  const guint count = turns->loops->items->len;
  for (guint i = 0; i < count; i++) /* so that units are calls, for now */
    xg_loop_at(turns->loops, i)->counters[XG_HEAD].calls = 1;
  for (bool settled = false; !settled;) {
    g_array_set_size(taken, taken->len + 1);
    loop_turn *turn = &g_array_index(taken, loop_turn, taken->len - 1);
    turn->throttled = taken->len > UNTHROTTLED_OPENING_TURNS;
    xg_error *error = measure_turn(turns, taken->len == 1, turn);
    if (error && (!turn->throttled || turns->runner.stopping_signal))
      return error;
    if (error) {
      xg_error_free(error);
      g_array_set_size(taken, taken->len - 1);
      break;
    }
    settled = true;
    for (guint i = 0; i < count; i++)
      settled &= ratio_of_calls(turns, taken, i) > 0;
    settled |= taken->len == MOST_OPENING_TURNS ||
               2 * xg_turns_elapsed(turns) > MAX(turns->asked->time_limit, 20);
  }
  for (guint i = 0; i < count; i++) {
    const double ratio = ratio_of_calls(turns, taken, i);
    double *calls = &xg_loop_at(turns->loops, i)->counters[XG_HEAD].calls;
    *calls = ratio > 0 ? ratio : 1;
    for (guint j = 0; j < taken->len; j++)
      g_array_index(taken, loop_turn, j).costs[XG_HEAD][i].units /= *calls;
    turns->loop_turns->amounts[i] = g_array_index(taken, loop_turn, 0).costs[XG_BASE][i].units;
  }
  return NULL;
}

xg_error *xg_take_loop_turn(xg_turns *turns) {
  GArray *taken = g_array_new(FALSE, TRUE, sizeof(loop_turn));
  g_array_set_clear_func(taken, clear_turn);
  xg_error *error;
  if (turns->loop_turns) {
    g_array_set_size(taken, 1);
    error = measure_turn(turns, false, &g_array_index(taken, loop_turn, 0));
  } else {
    xg_loop_turns *state = turns->loop_turns = g_new0(xg_loop_turns, 1);
    state->amounts = g_new0(double, turns->loops->items->len);
    state->first_rounds = g_malloc0_n(turns->loops->items->len, sizeof *state->first_rounds);
    if (!(error = xg_loops_pattern(turns->loops, &state->traced)))
      error = take_opening_turns(turns, taken);
  }
  for (guint i = 0; i < taken->len && !error; i++)
    if (!g_array_index(taken, loop_turn, i).throttled)
      score_turn(turns, &g_array_index(taken, loop_turn, i));
  g_array_unref(taken);
  return error;
}

#include "analyze/diff/timing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum { CONTESTS = 1000, MOST_TURNS = 60 };

/* Noise of a few percent, a slow spell now and then that hits both sides, and stalls that hit one.
 */
static xg_timing play(GRand *random, double true_change, unsigned others) {
  double turns[MOST_TURNS][2];
  xg_timing timing = {.others = others};
  for (size_t count = 1; count <= MOST_TURNS && timing.verdict == XG_UNCLEAR; count++) {
    const double spell = g_rand_double_range(random, 1, 1.5);
    for (int side = 0; side < 2; side++)
      turns[count - 1][side] = spell * (1 + side * true_change) *
                               g_rand_double_range(random, 0.92, 1.08) *
                               (g_rand_int_range(random, 0, 20) ? 1 : 2);
    xg_timing_judge(&timing, (const void *)turns, count, 0.1, count == MOST_TURNS);
  }
  return timing;
}

static int count_slower(double true_change) {
  GRand *random = g_rand_new_with_seed(17);
  int count = 0;
  for (int i = 0; i < CONTESTS; i++)
    count += play(random, true_change, 0).verdict == XG_CLEARLY_SLOWER;
  g_rand_free(random);
  return count;
}

static void looking_often_raises_no_alarms(void **state) {
  (void)state;
  assert_in_range(count_slower(0), 0, CONTESTS / 100);
}

static int count_failing(double true_change, unsigned others) {
  GRand *random = g_rand_new_with_seed(25);
  int count = 0;
  for (int i = 0; i < CONTESTS; i++) {
    const xg_timing timing = play(random, true_change, others);
    count += xg_timing_direction(&timing, 0.1) == XG_SLOWER;
  }
  g_rand_free(random);
  return count;
}

static void a_real_cost_below_the_threshold_never_fails(void **state) {
  (void)state;
  assert_int_equal(count_failing(0.03, 0), 0);
}

static void one_among_fifty_is_caught_and_the_others_are_not(void **state) {
  (void)state;
  assert_in_range(count_failing(0.2, 49), CONTESTS * 99 / 100, CONTESTS);
  assert_int_equal(count_failing(0, 49), 0);
}

static void a_change_past_the_threshold_is_caught(void **state) {
  (void)state;
  assert_in_range(count_slower(0.11), CONTESTS * 95 / 100, CONTESTS);
}

static void a_short_spell_that_favours_one_side_is_outlasted(void **state) {
  (void)state;
  double turns[MOST_TURNS][2];
  xg_timing timing = {0};
  for (size_t count = 1; count <= MOST_TURNS && timing.verdict == XG_UNCLEAR; count++) {
    turns[count - 1][0] = 1;
    turns[count - 1][1] = (count <= 5 ? 1.1 : 1) + 0.005 * (double)(count % 3);
    xg_timing_judge(&timing, (const void *)turns, count, 0.1, count == MOST_TURNS);
  }
  assert_int_equal(timing.verdict, XG_NOT_SLOWER);
}

static void turns_go_on_while_the_threshold_is_in_doubt(void **state) {
  (void)state;
  double turns[MOST_TURNS][2];
  xg_timing timing = {0};
  for (size_t count = 1; count <= 20; count++) {
    turns[count - 1][0] = 1;
    turns[count - 1][1] = 1.06 + 0.03 * (double)(count % 3);
    xg_timing_judge(&timing, (const void *)turns, count, 0.1, false);
  }
  assert_true(timing.low > 0.05 && timing.change < 0.1 && timing.high > 0.1);
  assert_int_equal(timing.verdict, XG_UNCLEAR);
}

static xg_timing_verdict play_noisy_gain(size_t most_turns) {
  static const double heads[] = {0.25, 0.3, 0.4, 0.45, 0.55};
  double turns[MOST_TURNS][2];
  xg_timing timing = {0};
  for (size_t count = 1; count <= most_turns && timing.verdict == XG_UNCLEAR; count++) {
    turns[count - 1][0] = 1;
    turns[count - 1][1] = heads[count % G_N_ELEMENTS(heads)];
    xg_timing_judge(&timing, (const void *)turns, count, 0.5, count == most_turns);
  }
  return timing.verdict;
}

static void a_noisy_gain_is_not_passed_off_as_no_change(void **state) {
  (void)state;
  assert_int_equal(play_noisy_gain(MOST_TURNS), XG_CLEARLY_FASTER);
}

static void a_gain_that_time_cuts_short_still_passes(void **state) {
  (void)state;
  assert_int_not_equal(play_noisy_gain(6), XG_UNCLEAR);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(looking_often_raises_no_alarms),
      cmocka_unit_test(a_real_cost_below_the_threshold_never_fails),
      cmocka_unit_test(one_among_fifty_is_caught_and_the_others_are_not),
      cmocka_unit_test(turns_go_on_while_the_threshold_is_in_doubt),
      cmocka_unit_test(a_short_spell_that_favours_one_side_is_outlasted),
      cmocka_unit_test(a_noisy_gain_is_not_passed_off_as_no_change),
      cmocka_unit_test(a_gain_that_time_cuts_short_still_passes),
      cmocka_unit_test(a_change_past_the_threshold_is_caught)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

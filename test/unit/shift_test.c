#include "analyze/diff/shift.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <math.h>

static void assert_near(double value, double expected, double tolerance) {
  if (!(fabs(value - expected) <= tolerance))
    fail_msg("%g is not within %g of %g", value, tolerance, expected);
}

static void student_matches_the_tables(G_GNUC_UNUSED void **state) {
  assert_near(xg_student_bound(0.025, 1), 12.706, 1e-3);
  assert_near(xg_student_bound(0.025, 2), 4.303, 1e-3);
  assert_near(xg_student_bound(0.025, 7), 2.365, 1e-3);
  assert_near(xg_student_bound(0.0005, 10), 4.587, 1e-3);
  assert_near(xg_student_bound(0.025, 100), 1.984, 1e-3);
  assert_near(xg_student_tail(0, 5), 0.5, 1e-12);
}

static void drift_is_taken_out(G_GNUC_UNUSED void **state) {
  /* The value is half the drift, and 0.2 more afterwards, when the machine was faster. */
  const xg_observation observations[] = {{0.2, 0.4, false}, {0.3, 0.6, false}, {0.4, 0.8, false},
                                         {0.2, 0.0, true},  {0.3, 0.2, true},  {0.4, 0.4, true}};
  xg_shift fit;
  assert_true(xg_fit_shift(observations, G_N_ELEMENTS(observations), &fit));
  assert_near(fit.means[1] - fit.means[0], 0, 1e-12);
  assert_near(fit.shift, 0.2, 1e-3);
  assert_false(xg_fit_shift(observations, 3, &fit));
}

/* Close enough to normal, with a variance of 1. */
static double noise(GRand *dice) {
  double sum = -6;
  for (int i = 0; i < 12; i++)
    sum += g_rand_double(dice);
  return sum;
}

static void intervals_cover_the_truth(G_GNUC_UNUSED void **state) {
  enum { TRIALS = 2000, RUNS = 10 };
  GRand *dice = g_rand_new_with_seed(1);
  int covered = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    xg_observation observations[RUNS];
    double slope = 1 + 0.5 * noise(dice);
    for (int i = 0; i < RUNS; i++) {
      double drift = 0.1 * noise(dice);
      observations[i] =
          (xg_observation){slope * drift + 0.03 * noise(dice) + 0.2 * (i % 2), drift, i % 2};
    }
    xg_shift fit;
    xg_fit_shift(observations, RUNS, &fit);
    double t = fabs(fit.shift - 0.2) / sqrt(fit.variance * fit.leverage);
    covered += xg_student_tail(t, (unsigned)lround(fit.freedom)) > 0.025;
  }
  g_rand_free(dice);
  assert_near((double)covered / TRIALS, 0.95, 0.015);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(student_matches_the_tables),
      cmocka_unit_test(drift_is_taken_out),
      cmocka_unit_test(intervals_cover_the_truth),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

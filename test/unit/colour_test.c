#include "view/colour.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Relative luminance and contrast, as WCAG defines them. */
static double luminance(xg_colour colour) {
  static const double weights[] = {0.0722, 0.7152, 0.2126};
  double sum = 0;
  for (unsigned i = 0; i < 3; i++) {
    double channel = (colour >> 8 * i & 0xff) / 255.0;
    sum +=
        weights[i] * (channel <= 0.04045 ? channel / 12.92 : pow((channel + 0.055) / 1.055, 2.4));
  }
  return sum;
}

static double contrast(xg_colour light, xg_colour dark) {
  return (luminance(light) + 0.05) / (luminance(dark) + 0.05);
}

static void heat_darkens_and_stays_visible(void **state) {
  (void)state;
  assert_true(contrast(XG_WHITE, xg_heat_colour(0)) > 2);
  for (int step = 1; step <= 8; step++) {
    xg_colour colour = xg_heat_colour(step / 8.0);
    assert_true(luminance(colour) < luminance(xg_heat_colour((step - 1) / 8.0)));
    assert_true(contrast(xg_tint(colour, 0.35), XG_INK) > 7);
  }
}

static void an_outlier_does_not_wash_out_the_scale(void **state) {
  (void)state;
  double values[] = {1e12, 100, 200, 400, 800, 1600, 3200, 6400, 0};
  xg_scale scale = xg_scale_fit(values, sizeof values / sizeof *values);
  assert_true(xg_scale_level(scale, 1e12) == 1);
  assert_true(xg_scale_level(scale, 6400) > 0.7);
  assert_true(xg_scale_level(scale, 100) == 0);
  assert_float_equal(xg_scale_level(scale, xg_scale_value(scale, 0.25)), 0.25, 1e-6);
}

static void small_values_far_apart_differ(void **state) {
  (void)state;
  double values[] = {3e7, 2.5e7, 2e7, 1.9e7, 1.4e7, 7e3};
  xg_scale scale = xg_scale_fit(values, sizeof values / sizeof *values);
  assert_true(xg_scale_level(scale, 1.4e7) > 0.75);
  assert_true(xg_scale_level(scale, 7e3) == 0);
}

static void equal_or_missing_values_still_give_a_scale(void **state) {
  (void)state;
  assert_true(xg_scale_level(xg_scale_fit((double[]){5, 5, 5, 5, 5}, 5), 5) == 1);
  assert_true(xg_scale_level(xg_scale_fit((double[]){0, 0}, 2), 0) == 0);
  assert_true(xg_scale_level(xg_scale_fit(NULL, 0), 0) == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(heat_darkens_and_stays_visible),
      cmocka_unit_test(an_outlier_does_not_wash_out_the_scale),
      cmocka_unit_test(small_values_far_apart_differ),
      cmocka_unit_test(equal_or_missing_values_still_give_a_scale),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support/text/microseconds.h"
#include "support/text/units.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void reads_every_notation(void **state) {
  (void)state;
  static const struct {
    const char *text;
    int64_t nanoseconds;
  } cases[] = {{"0", 0},
               {"12", 12000},
               {"-1.5", -1500},
               {"0.0004", 0},
               {"0.0006", 1},
               {"1e-3", 1},
               {"2.5E+2", 250000},
               {"999999.9999", XG_NANOSECONDS},
               {"1798198397852210.001", INT64_C(1798198397852210001)}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    int64_t ticks;
    assert_true(xg_parse_microseconds(cases[i].text, XG_NANOSECONDS, &ticks));
    assert_int_equal(ticks, cases[i].nanoseconds);
  }
}

static void refuses_what_is_no_time(void **state) {
  (void)state;
  static const char *const cases[] = {"",    "-",    "1,5",   "1e",    "1us",
                                      "nan", "1e16", "1e300", "1e9999"};
  int64_t ticks;
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_false(xg_parse_microseconds(cases[i], XG_NANOSECONDS, &ticks));
}

static void ticks_come_back_the_same(void **state) {
  (void)state;
  static const uint64_t rates[] = {
      1, 3, 24000000, XG_NANOSECONDS, 2394567891, XG_FINEST_TICK_RATE - 1};
  GRand *random = g_rand_new_with_seed(1);
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < 60000; i++) {
    uint64_t rate = rates[i % G_N_ELEMENTS(rates)];
    uint64_t ticks = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >>
                     g_rand_int_range(random, 2, 64);
    int64_t again;
    xg_append_microseconds(g_string_truncate(text, 0), ticks, rate);
    assert_true(xg_parse_microseconds(text->str, rate, &again));
    assert_int_equal(again, ticks);
  }
  g_string_free(text, TRUE);
  g_rand_free(random);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(reads_every_notation),
                                     cmocka_unit_test(refuses_what_is_no_time),
                                     cmocka_unit_test(ticks_come_back_the_same)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

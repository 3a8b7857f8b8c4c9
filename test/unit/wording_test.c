/* Units, statistics' names, and users' text. */
#include "profile/stat.h"
#include "support/text/text.h"
#include "support/text/units.h"
#include "syntax/escape.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void expect_text(char *actual, const char *expected) {
  assert_string_equal(actual, expected);
  g_free(actual);
}

static void expect_error(xg_error *error) {
  assert_non_null(error);
  xg_error_free(error);
}

static void units_have_three_digits(void **state) {
  (void)state;
  assert_string_equal(xg_human_time(9768, 1000000000).text, "9.77 µs");
  assert_string_equal(xg_human_time(999600, 1000000000).text, "1.00 ms");
  assert_string_equal(xg_human_time(60, 1000000000).text, "60 ns");
  assert_string_equal(xg_human_time(-3e9, 2000000000).text, "-1.50 s");
  assert_string_equal(xg_human_time(1200, 0).text, "1.2k ticks");
  assert_string_equal(xg_human_counted(1200000, "call").text, "1.2M calls");
  assert_string_equal(xg_human_counted(1, "call").text, "1 call");
  assert_string_equal(xg_human_count(100).text, "100");
  assert_string_equal(xg_human_share(0.123).text, "12.3%");
  assert_string_equal(xg_plain_number(0.1).text, "0.1");
}

static void durations_need_a_unit(void **state) {
  (void)state;
  double seconds = 0;
  assert_null(xg_parse_duration("1.5 ms", &seconds));
  assert_true(seconds == 1.5 * 1e-3);
  expect_error(xg_parse_duration("15", &seconds));
  expect_error(xg_parse_duration("-1s", &seconds));
}

static void percentiles_are_exact_decimals(void **state) {
  (void)state;
  xg_stat stat;
  assert_null(xg_stat_parse("P99.90", &stat));
  assert_string_equal(xg_stat_name(stat).text, "p99.9");
  assert_int_equal(xg_percentile_rank(stat.percentile, 1000), 999);
  assert_null(xg_stat_parse("p29", &stat));
  assert_int_equal(xg_percentile_rank(stat.percentile, 100), 29); /* 100 * 0.29 is below 29 */
  assert_null(xg_stat_parse("p50", &stat));
  assert_string_equal(xg_stat_name(stat).text, "med");
  assert_int_equal(xg_percentile_rank(XG_P100, 7), 6);
  expect_error(xg_stat_parse("p101", &stat));
  expect_error(xg_stat_parse("p", &stat));
  expect_error(xg_stat_parse("p9.", &stat));
}

static void names_stay_text(void **state) {
  (void)state;
  expect_text(xg_printable("a\033[2J\n\xff"), "a\\x1b[2J\\x0a\xEF\xBF\xBD");
  expect_text(xg_escape_xml("<a b=\"&\">"), "&lt;a b=&quot;&amp;&quot;&gt;");
  expect_text(xg_escape_markdown("_a|b_c<*>"), "\\_a\\|b_c&lt;\\*&gt;");
  expect_text(xg_text_shorten("abcdefghij", 7), "abc…hij");
  assert_int_equal(xg_text_width("é関数"), 5);
}

static void near_names_are_suggested(void **state) {
  (void)state;
  const char *names[] = {"main", "app::serve(int)", "parse"};
  expect_text(xg_did_you_mean("sevre", names, 3), "; did you mean 'app::serve(int)'?");
  expect_text(xg_did_you_mean("zzzzz", names, 3), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(units_have_three_digits),        cmocka_unit_test(durations_need_a_unit),
      cmocka_unit_test(percentiles_are_exact_decimals), cmocka_unit_test(names_stay_text),
      cmocka_unit_test(near_names_are_suggested),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

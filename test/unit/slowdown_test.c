#include "record/policy/slowdown.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* Of a million calls that cost 40 ticks each. */
static xg_slowdown slowdown_of(uint64_t running, uint64_t slow_paths) {
  return xg_estimate_slowdown(&(xg_collector){.ticks_per_second = 1e9,
                                              .calls = 1000000,
                                              .calibration.call_cost = 40,
                                              .running = running,
                                              .slow_paths = slow_paths});
}

static void a_small_cost_is_estimated(void **state) {
  (void)state;
  const xg_slowdown slowdown = slowdown_of(540000000, 10000000);
  assert_false(slowdown.at_least);
  assert_true(slowdown.share > 0.099 && slowdown.share < 0.101);
  assert_true(slowdown.added_seconds > 0.049 && slowdown.added_seconds < 0.051);
}

/* The program needs 12 ticks a call, of which up to 10 are hidden by the clock. */
static void a_cost_that_hides_the_work_gives_a_lower_bound(void **state) {
  (void)state;
  for (uint64_t running = 42000000; running <= 52000000; running += 1000000) {
    const xg_slowdown slowdown = slowdown_of(running, 900000000);
    assert_true(slowdown.at_least);
    assert_true(slowdown.share > 1 && 1 + slowdown.share <= (double)running / 12e6);
  }
}

static void a_cost_above_the_running_time_stays_finite(void **state) {
  (void)state;
  assert_true(slowdown_of(30000000, 0).share == 3);
  assert_true(slowdown_of(0, 0).share == 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_cost_is_estimated),
      cmocka_unit_test(a_cost_that_hides_the_work_gives_a_lower_bound),
      cmocka_unit_test(a_cost_above_the_running_time_stays_finite)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

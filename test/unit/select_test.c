#include "profile/select.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const xg_percentile percentiles[] = {0, XG_P50, XG_P99, XG_P100};

static xg_error *select_from(xg_series *series, xg_series_store *store, xg_calls *calls) {
  assert_null(xg_series_store_finish(store));
  xg_selector *selector = xg_selector_create();
  xg_error *error =
      xg_select(selector, (const xg_series *[]){series}, 1,
                &(xg_selection){percentiles, G_N_ELEMENTS(percentiles), false}, calls);
  xg_selector_free(selector);
  xg_series_store_clear(store);
  return error;
}

static void repeated_values_take_no_memory(void **state) {
  (void)state;
  const uint64_t count = 6000000;
  xg_series series = {0};
  xg_series_store store = {.budget = 1 << 20};
  for (uint64_t i = 0; i < count; i++)
    xg_series_add(&series, &store, i % 50 ? 70 : 90);
  assert_true(store.used < 4096);
  xg_calls calls = {0};
  assert_null(select_from(&series, &store, &calls));
  assert_int_equal(calls.count, count);
  assert_int_equal(calls.sum, count / 50 * (49 * 70 + 90));
  assert_int_equal(calls.percentiles[1], 70);
  assert_int_equal(calls.percentiles[2], 90);
}

static void distinct_values_stay_within_the_budget(void **state) {
  (void)state;
  const uint64_t count = 500000, spacing = 20011, prime = 7919;
  xg_series series = {0};
  xg_series_store store = {.budget = 1 << 16};
  for (uint64_t i = 0; i < count; i++)
    xg_series_add(&series, &store, i * prime % count * spacing);
  assert_true(store.used <= 2 * store.budget);
  assert_true(store.flushed > 0);
  xg_calls calls = {0};
  assert_null(select_from(&series, &store, &calls));
  assert_int_equal(calls.percentiles[0], 0);
  assert_int_equal(calls.percentiles[1], count / 2 * spacing);
  assert_int_equal(calls.percentiles[2], count / 100 * 99 * spacing);
  assert_int_equal(calls.percentiles[3], (count - 1) * spacing);
}

static void a_sum_past_64_bits_is_an_error(void **state) {
  (void)state;
  xg_series series = {0};
  xg_series_store store = {.budget = 1 << 16};
  xg_series_add(&series, &store, UINT64_MAX);
  xg_series_add(&series, &store, 1);
  xg_error *error = select_from(&series, &store, &(xg_calls){0});
  assert_non_null(error);
  xg_error_free(error);
}

static void buckets_are_within_one_percent(void **state) {
  (void)state;
  for (uint64_t value = 0; value < UINT64_MAX / 2; value += value / 37 + 1) {
    uint32_t bucket = xg_bucket_of(value);
    assert_true(xg_bucket_low(bucket) <= value && value < xg_bucket_low(bucket + 1));
    uint64_t middle = xg_bucket_middle(bucket);
    assert_true(MAX(middle, value) - MIN(middle, value) <= value / 128);
  }
  assert_int_equal(xg_bucket_of(UINT64_MAX), XG_BUCKET_COUNT - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(repeated_values_take_no_memory),
      cmocka_unit_test(distinct_values_stay_within_the_budget),
      cmocka_unit_test(a_sum_past_64_bits_is_an_error),
      cmocka_unit_test(buckets_are_within_one_percent),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

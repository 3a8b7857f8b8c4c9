#include "support/containers/array.h"
#include "support/containers/sorter.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
  uint32_t key, position;
} keyed;

static int compare_keys(const void *left, const void *right) {
  return XG_COMPARE(((const keyed *)left)->key, ((const keyed *)right)->key);
}

static void check_pass(xg_sorter *sorter, const GArray *expected) {
  const void *record;
  assert_null(xg_sorter_rewind(sorter));
  for (guint i = 0; i < expected->len; i++) {
    assert_null(xg_sorter_next(sorter, &record));
    assert_non_null(record);
    assert_memory_equal(record, &g_array_index(expected, keyed, i), sizeof(keyed));
  }
  for (int i = 0; i < 2; i++) {
    assert_null(xg_sorter_next(sorter, &record));
    assert_null(record);
  }
}

static void check_sort(GRand *random, uint32_t count, size_t room) {
  xg_sorter *sorter = xg_sorter_create(sizeof(keyed), compare_keys, room);
  GArray *expected = g_array_new(FALSE, FALSE, sizeof(keyed));
  for (uint32_t i = 0; i < count; i++) {
    keyed record = {(uint32_t)g_rand_int_range(random, 0, 50), i};
    assert_null(xg_sorter_add(sorter, &record));
    g_array_append_val(expected, record);
  }
  g_array_sort(expected, compare_keys); /* which is stable */
  check_pass(sorter, expected);
  check_pass(sorter, expected);
  assert_int_equal(xg_sorter_count(sorter), count);
  g_array_unref(expected);
  xg_sorter_free(sorter);
}

static void is_stable_in_memory_and_on_disk(void **state) {
  (void)state;
  static const uint32_t counts[] = {0, 1, 63, 64, 65, 128, 1000, 10000};
  static const size_t rooms[] = {1, 7, 64, 4096, 5000, XG_SORTER_ROOM};
  GRand *random = g_rand_new_with_seed(1);
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
    for (size_t j = 0; j < G_N_ELEMENTS(rooms); j++)
      check_sort(random, counts[i], rooms[j]);
  g_rand_free(random);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(is_stable_in_memory_and_on_disk)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

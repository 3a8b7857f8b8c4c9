/* Each function of the public API, and its rules for threads. */
#include <xgraph/xgraph.h>

#include <glib.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* 100 calls of `job` of `micros` each, of which the last takes 20 times as long, in `wait`. */
static xgraph_profile *load(int micros) {
  GString *text = g_string_new("[");
  for (int i = 0; i < 100; i++)
    g_string_append_printf(text, "{\"ph\":\"X\",\"name\":\"job\",\"ts\":%d,\"dur\":%d},", i * 1000,
                           i == 99 ? 20 * micros : micros);
  g_string_append(text, "{\"ph\":\"X\",\"name\":\"wait\",\"ts\":99001,\"dur\":150}]");
  char *path = NULL;
  g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
  g_file_set_contents(path, text->str, -1, NULL);
  xgraph_profile *profile = NULL;
  xgraph_load_options options = {.size = sizeof options, .explain = 1};
  xgraph_error_free(xgraph_load((const char *[]){path}, 1, &options, &profile));
  g_unlink(path);
  g_free(path);
  g_string_free(text, TRUE);
  return profile;
}

static bool writes(const xgraph_profile *profile, const xgraph_diff *diff, const char *format,
                   const char *wanted) {
  char *text = NULL;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  xgraph_write_options options = {.size = sizeof options, .format = format};
  xgraph_error *error =
      diff ? xgraph_diff_write(diff, &options, out) : xgraph_write(profile, &options, out);
  fclose(out);
  const bool found = !error && strstr(text, wanted);
  xgraph_error_free(error);
  free(text);
  return found;
}

static void reads_functions_and_edges(void **state) {
  (void)state;
  xgraph_profile *profile = load(10);
  assert_non_null(xgraph_version());
  assert_null(xgraph_note(profile, 0));
  assert_int_equal(xgraph_ticks_per_second(profile), 1000000000);
  assert_int_equal(xgraph_function_count(profile), 3);
  assert_int_equal(xgraph_edge_count(profile), 2);
  size_t caller = 0, callee = 0;
  uint64_t value = 0;
  assert_true(xgraph_edge_ends(profile, 1, &caller, &callee));
  assert_string_equal(xgraph_function_name(profile, callee), "wait");
  assert_true(xgraph_function_statistic(profile, caller, "med", &value));
  assert_int_equal(value, 10000);
  assert_true(xgraph_edge_statistic(profile, 1, "max", &value));
  assert_int_equal(value, 150000);
  assert_false(xgraph_edge_statistic(profile, 2, "max", &value));
  assert_true(writes(profile, NULL, "json", "\"name\":\"wait\""));
  assert_true(writes(profile, NULL, "html", "\"timeline\":{"));
  xgraph_profile_free(profile);
}

static void compares(void **state) {
  (void)state;
  xgraph_profile *base = load(10), *head = load(30);
  xgraph_diff *diff = NULL;
  assert_null(xgraph_compare(&base, 1, &head, 1, 0.1, &diff));
  xgraph_profile_free(base);
  xgraph_profile_free(head);
  assert_true(xgraph_diff_regressed(diff));
  assert_string_equal(xgraph_diff_regression(diff, 0, NULL), "job");
  assert_true(writes(NULL, diff, "md", "job"));
  xgraph_diff_free(diff);
}

static void leaves_results_alone_after_an_error(void **state) {
  (void)state;
  xgraph_profile *profile = NULL;
  xgraph_error *error = xgraph_load((const char *[]){"/no/such/trace"}, 1, NULL, &profile);
  assert_non_null(strstr(xgraph_error_message(error), "cannot open"));
  assert_null(profile);
  xgraph_error_free(error);
}

static void *use_own_and_shared(void *shared) {
  xgraph_profile *own = load(20);
  uint64_t count = 0;
  const bool right = writes(own, NULL, "dot", "wait") &&
                     xgraph_function_statistic(shared, 1, "count", &count) && count == 100;
  xgraph_profile_free(own);
  return right ? shared : NULL;
}

static void serves_several_threads(void **state) {
  (void)state;
  xgraph_profile *shared = load(10);
  pthread_t threads[4];
  for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
    assert_int_equal(pthread_create(&threads[i], NULL, use_own_and_shared, shared), 0);
  for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
    void *result = NULL;
    pthread_join(threads[i], &result);
    assert_ptr_equal(result, shared);
  }
  xgraph_profile_free(shared);
}

/* A program and its child each call exit two calls deep. Function 2 is the inner one. */
static void times_open_calls(void **state) {
  (void)state;
  xgraph_profile *profile = NULL;
  assert_null(xgraph_load((const char *[]){XG_TRACES "/open_calls/fast.xray"}, 1, NULL, &profile));
  uint64_t callees = 0, self = 0, total = 0, none = 0;
  assert_true(xgraph_function_statistic(profile, 1, "total", &callees));
  assert_true(xgraph_function_statistic(profile, 2, "self", &self));
  assert_true(xgraph_function_statistic(profile, 2, "total", &total));
  assert_true(self > 0);
  assert_int_equal(total, self + callees);
  assert_false(xgraph_function_statistic(profile, 2, "med", &none));
  xgraph_profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reads_functions_and_edges),
      cmocka_unit_test(times_open_calls),
      cmocka_unit_test(compares),
      cmocka_unit_test(leaves_results_alone_after_an_error),
      cmocka_unit_test(serves_several_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

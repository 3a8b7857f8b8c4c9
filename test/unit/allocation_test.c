/* Fails each allocation that may fail, in turn. The sanitizers see what is leaked or misused. */
#include "memory_file.h"
#include "plan/answer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static long allocations_left = -1;

static bool fails_now(void) {
  return allocations_left >= 0 && allocations_left-- == 0;
}

/* The linker's --wrap gives these their names. */
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define FAILING(name, parameters, arguments)                                                       \
  void *__real_##name parameters;                                                                  \
  void *__wrap_##name parameters;                                                                  \
  void *__wrap_##name parameters {                                                                 \
    return fails_now() ? NULL : __real_##name arguments;                                           \
  }
FAILING(g_try_malloc, (gsize size), (size))
FAILING(g_try_malloc0, (gsize size), (size))
FAILING(g_try_malloc_n, (gsize count, gsize size), (count, size))
FAILING(g_try_malloc0_n, (gsize count, gsize size), (count, size))
FAILING(g_try_realloc_n, (void *old, gsize count, gsize size), (old, count, size))
FAILING(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

static xg_error *count_calls(const char *path, const xg_load_options *options, unsigned needs,
                             uint64_t *calls) {
  xg_dataset *dataset = NULL;
  xg_findings findings = {0};
  xg_error *error = xg_dataset_open(&path, 1, options, &dataset);
  if (!error)
    error = xg_dataset_answer(dataset, &(xg_question){.request.needs = needs}, &findings);
  if (!error)
    *calls = findings.profile->call_count;
  xg_findings_clear(&findings);
  xg_dataset_close(dataset);
  return error;
}

static void fail_each(const char *path, const xg_load_options *options, unsigned needs) {
  uint64_t right = 0, calls = 0;
  assert_null(count_calls(path, options, needs, &right));
  long failures = 0;
  for (bool reached = true; reached; failures++) {
    allocations_left = failures;
    xg_error *error = count_calls(path, options, needs, &calls);
    reached = allocations_left < 0;
    if (error)
      assert_true(g_str_has_suffix(xg_error_message(error), "out of memory"));
    else
      assert_int_equal(calls, right);
    xg_error_free(error);
  }
  allocations_left = -1;
  assert_true(failures > 10);
}

static void survives_in_every_pass(void **state) {
  (void)state;
  const xg_load_options options = {.jobs = 1, .piece_halvings = 6};
  fail_each(XG_TRACES "/recursion/basic.xray", &options, XG_NEEDS_HISTOGRAMS | XG_NEEDS_OVERVIEW);
  fail_each(XG_TRACES "/exceptions/fdr.xray", &options, XG_NEEDS_THREAD_STACKS);
}

/* Each function is called once, and there are enough of them for the logs. */
static void survives_with_many_functions(void **state) {
  (void)state;
  enum { FUNCTIONS = 5000 };
  static uint64_t log[1 + 2 * FUNCTIONS][4] = {{3, 1000000000}};
  for (uint64_t i = 0; i < 2 * (uint64_t)FUNCTIONS; i++) {
    log[1 + i][0] = (1 + i / 2) << 32 | i % 2 << 24;
    log[1 + i][1] = 1 + i;
  }
  memory_file file = memory_file_of(log, sizeof log);
  fail_each(file.path, &(xg_load_options){.jobs = 1}, 0);
  close(file.fd);
}

static void survives_in_a_filter(void **state) {
  (void)state;
  const xg_load_options options = {.jobs = 1, .filter.depth = 3};
  fail_each(XG_TRACES "/log_args/fdr.xray", &options, XG_NEEDS_STACKS);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(survives_in_every_pass),
                                     cmocka_unit_test(survives_with_many_functions),
                                     cmocka_unit_test(survives_in_a_filter)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

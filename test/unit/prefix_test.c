/* A trace may be cut anywhere. Each prefix must give an error, or a result that owns up to the cut.
 */
#include "analyze/diagnose.h"
#include "memory_file.h"
#include "plan/dataset.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Whether a file of this size could be a whole trace. */
typedef bool boundary_test(const char *bytes, size_t size);

static bool ends_basic_record(const char *bytes, size_t size) {
  (void)bytes;
  return size % 32 == 0;
}

static bool ends_fdr_buffer(const char *bytes, size_t size) {
  size_t at = 32;
  for (uint64_t extents; at < size; at += 16 + extents)
    memcpy(&extents, bytes + at + 1, sizeof extents);
  return at == size;
}

static bool ends_yaml_record(const char *bytes, size_t size) {
  while (g_ascii_isspace(bytes[size - 1]))
    size--;
  return strchr("}:.", bytes[size - 1]) != NULL;
}

static void check_prefixes(const char *name, boundary_test *is_boundary) {
  char *path = g_build_filename(XG_TRACES, name, NULL), *bytes = NULL;
  gsize whole = 0;
  assert_true(g_file_get_contents(path, &bytes, &whole, NULL));
  uint64_t calls = 0;
  for (size_t size = 0; size <= whole; size++) {
    memory_file file = memory_file_of(bytes, size);
    xg_dataset *dataset = NULL;
    xg_profile *profile = NULL;
    xg_error *error =
        xg_dataset_open((const char *[]){file.path}, 1, &(xg_load_options){0}, &dataset);
    if (!error)
      error = xg_dataset_profile(dataset, NULL, &profile);
    if (error) {
      assert_true(size < whole);
      assert_true(g_str_has_prefix(xg_error_message(error), file.path));
    } else {
      assert_true(is_boundary(bytes, size) || profile->anomalies.cut_records);
      assert_true(profile->call_count >= calls);
      calls = profile->call_count;
    }
    xg_error_free(error);
    xg_profile_free(profile);
    xg_dataset_close(dataset);
    close(file.fd);
  }
  assert_true(calls > 0);
  g_free(bytes);
  g_free(path);
}

static void basic_prefixes(void **state) {
  (void)state;
  check_prefixes("log_args/basic.xray", ends_basic_record);
  check_prefixes("fork/basic.xray", ends_basic_record);
}

static void fdr_prefixes(void **state) {
  (void)state;
  check_prefixes("custom_event/fdr.xray", ends_fdr_buffer);
  check_prefixes("threads_live/fdr.xray", ends_fdr_buffer);
  check_prefixes("typed_event/fdr_multibuf.xray", ends_fdr_buffer);
}

static void yaml_prefixes(void **state) {
  (void)state;
  check_prefixes("log_args/fdr.yaml", ends_yaml_record);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(basic_prefixes),
                                     cmocka_unit_test(fdr_prefixes),
                                     cmocka_unit_test(yaml_prefixes)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

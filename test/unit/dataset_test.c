#include "plan/groups.h"
#include "support/parallel.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static unsigned jobs_of_reader(unsigned asked) {
  xg_dataset *dataset = NULL;
  assert_null(xg_dataset_open((const char *[]){XG_TRACES "/log_args/fdr.xray"}, 1,
                              &(xg_load_options){.jobs = asked}, &dataset));
  const unsigned jobs = xg_group_at(dataset, 0)->first->input->jobs;
  xg_dataset_close(dataset);
  return jobs;
}

static void readers_get_as_many_jobs_as_the_replay(void **state) {
  (void)state;
  assert_int_equal(jobs_of_reader(3), 3);
  assert_int_equal(jobs_of_reader(0), xg_default_jobs());
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(readers_get_as_many_jobs_as_the_replay)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

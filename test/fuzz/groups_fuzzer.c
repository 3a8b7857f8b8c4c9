/* Fuzzes the file of groups that `table --groups` reads. */
#include "../unit/memory_file.h"
#include "analyze/table/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void tabulate(const xg_group_plans *plans) {
  xg_profile *profile = xg_profile_create();
  profile->stats = XG_HAS(XG_STAT_SELF);
  xg_error_free(xg_profile_add_function(profile, 1, "main", &(uint32_t){0}));
  xg_error_free(xg_profile_add_function(profile, 2, "parse(int)", &(uint32_t){0}));
  xg_error_free(xg_profile_finish(profile));
  xg_table *table = NULL;
  xg_table_input run = {.label = "run", .profile = profile};
  xg_error_free(xg_table_of_functions(&run, 1, plans, XG_STAT(SELF), &table));
  xg_table_free(table);
  xg_profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  memory_file file = memory_file_of(bytes, size);
  xg_group_plans *plans = NULL;
  xg_error_free(xg_group_plans_read(file.path, &plans));
  if (plans) {
    tabulate(plans);
    g_ptr_array_unref(plans);
  }
  close(file.fd);
  return 0;
}

/* Fuzzes the file of rules that `top --group-by` reads. */
#include "../unit/memory_file.h"
#include "analyze/top/categories.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void categorize_some(xg_categories *categories) {
  static const char *const names[] = {"main", "IC_Load", "std::vector<int>::size() const", "\xff"};
  xg_profile *profile = xg_profile_create();
  for (uint32_t i = 0, index; i < G_N_ELEMENTS(names); i++)
    xg_error_free(xg_profile_add_function(profile, i + 1, names[i], &index));
  xg_error_free(xg_categories_check(categories, profile));
  for (size_t i = 1; i < profile->function_count; i++) {
    size_t category = xg_categorize(categories, profile, &profile->functions[i]);
    if (category >= xg_category_count(categories) || !xg_category_name(categories, category))
      abort();
  }
  xg_profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  memory_file file = memory_file_of(bytes, size);
  xg_categories *categories = NULL;
  xg_error_free(xg_categories_load(file.path, &categories));
  if (categories)
    categorize_some(categories);
  xg_categories_free(categories);
  close(file.fd);
  return 0;
}

#include "symbols/short_names.h"

char *xg_short_name(const xg_function *function) {
  return g_strdup(function->name);
}

char **xg_short_names(const xg_profile *profile, const uint32_t *indexes, size_t count) {
  char **names = g_new0(char *, count + 1);
  for (size_t i = 0; i < count; i++)
    names[i] = xg_short_name(&profile->functions[indexes[i]]);
  return names;
}

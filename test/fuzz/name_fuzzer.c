/* Each line is a name or a symbol. Whatever they are, their short names must all differ. */
#include "symbols/names/demangle.h"
#include "symbols/names/short_names.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum { MOST_NAMES = 12 };

static uint32_t add_function(xg_profile *profile, const char *symbol) {
  char *name = xg_demangle(symbol);
  uint32_t index = XG_ROOT;
  xg_error_free(xg_profile_add_function(profile, (uint32_t)profile->function_count,
                                        name ? name : symbol, &index));
  profile->functions[index].symbol = name ? symbol : NULL;
  g_free(name);
  return index;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = g_strndup(size ? (const char *)bytes : "", size);
  char **lines = g_strsplit(text, "\n", MOST_NAMES);
  xg_profile *profile = xg_profile_create();
  uint32_t indexes[MOST_NAMES];
  size_t count = 0;
  for (; lines[count]; count++)
    indexes[count] = add_function(profile, lines[count]);

  char **names = xg_short_names(profile, indexes, count);
  for (size_t i = 0; i < count; i++)
    if (g_strv_contains((const char **)names + i + 1, names[i]))
      abort();
  g_strfreev(names);
  xg_profile_free(profile);
  g_strfreev(lines);
  g_free(text);
  return 0;
}

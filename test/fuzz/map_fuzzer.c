/* Fuzzes all that -m reads: binaries, YAML maps and saved names. */
#include "../unit/memory_file.h"
#include "symbols/objects.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

enum { OBJECTS = 3, IDS = 8 };

static void name_some_ids(xg_symbols *symbols, unsigned id_bits) {
  xg_profile *profile = xg_profile_create();
  for (uint32_t object = 0, index; object < OBJECTS; object++)
    for (uint32_t id = 1; id <= IDS; id++)
      xg_error_free(xg_profile_add_function(profile, object << XG_OBJECT_SHIFT | id, NULL, &index));
  xg_error_free(xg_symbols_apply(symbols, id_bits, profile));
  for (size_t i = 1; i < profile->function_count; i++) {
    const xg_function *function = &profile->functions[i];
    const char *name = xg_symbols_name(symbols, function->id);
    if (function->unnamed && name && strcmp(name, function->name) != 0)
      abort();
    xg_function_location(profile, function);
  }
  xg_profile_free(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  memory_file file = memory_file_of(bytes, size);
  xg_notes *notes = xg_notes_create();
  xg_symbols *symbols = NULL;
  xg_error_free(xg_symbols_load((const char *[]){file.path, NULL}, notes, &symbols));
  if (symbols) {
    name_some_ids(symbols, 32);
    name_some_ids(symbols, 28);
  }
  xg_symbols_unref(symbols);
  g_ptr_array_unref(notes);
  close(file.fd);
  return 0;
}

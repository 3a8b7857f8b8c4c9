#include "write/names/map_yaml.h"

#include "syntax/yaml.h"

#include <inttypes.h>
#include <string.h>

/* False if the function has no name, and its address stands in for one. */
static bool spell_name(xg_map *map, uint32_t id, xg_map_naming naming, GString *scalar) {
  xg_map_function *function = xg_map_find(map, id);
  const char *name =
      naming == XG_WITH_NAMES || naming == XG_WITH_SYMBOLS ? xg_map_symbol(map, function) : "";
  if (name && naming == XG_WITH_NAMES)
    name = xg_map_name(map, function);
  g_string_truncate(scalar, 0);
  if (name)
    xg_append_yaml_text(scalar, name, strlen(name));
  else
    g_string_printf(scalar, "'@(%" PRIx64 ")'", function->address);
  return name != NULL;
}

size_t xg_write_map_yaml(xg_map *map, xg_map_naming naming, FILE *out) {
  GString *name = g_string_new(NULL);
  size_t nameless = 0;
  fputs(map->sled_count ? "---\n" : "---\n[]\n", out);
  for (size_t i = 0; i < map->sled_count; i++) {
    const xg_sled *sled = &map->sleds[i];
    if (i == 0 || sled->id != sled[-1].id)
      nameless += !spell_name(map, sled->id, naming, name);
    fprintf(out,
            "- { id: %" PRIu32 ", address: 0x%" PRIX64 ", function: 0x%" PRIX64
            ", kind: %s, always-instrument: %s, function-name: %s, version: %u }\n",
            sled->id, sled->address, sled->function, xg_sled_kind_names[sled->kind],
            sled->always_instrument ? "true" : "false", name->str, sled->version);
  }
  fputs("...\n", out);
  g_string_free(name, TRUE);
  return nameless;
}

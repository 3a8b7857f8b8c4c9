#include "write/names/saved_names.h"

#include "syntax/json.h"

static void write_function(xg_json *json, xg_map *map, xg_map_function *function, bool called) {
  const char *symbol = xg_map_symbol(map, function);
  xg_location location = called ? xg_map_location(map, function) : (xg_location){0};
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "id", function->id);
  if (symbol)
    xg_json_string(json, "symbol", symbol);
  else
    xg_json_unsigned(json, "address", function->address);
  if (location.file) {
    xg_json_string(json, "file", location.file);
    xg_json_unsigned(json, "line", location.line);
  }
  if (function->folded)
    xg_json_bool(json, "folded", true);
  xg_json_close_object(json);
}

static void write_object(xg_json *json, uint32_t number, xg_map *map, const xg_index *called) {
  xg_json_open_object(json, NULL);
  xg_json_unsigned(json, "number", number);
  xg_json_string(json, "module", map->module);
  xg_json_open_array(json, "functions");
  for (size_t i = 0; i < map->function_count; i++) {
    uint32_t id = number << XG_OBJECT_SHIFT | map->functions[i].id;
    write_function(json, map, &map->functions[i], xg_index_find(called, id));
  }
  xg_json_close_array(json);
  xg_json_close_object(json);
}

void xg_write_saved_names(xg_symbols *symbols, const xg_index *called, const xg_fingerprint *trace,
                          FILE *out) {
  xg_json *json = xg_json_begin(out);
  xg_json_open_object(json, NULL);
  xg_json_string(json, "format", XG_NAMES_FORMAT);
  xg_json_unsigned(json, "version", XG_NAMES_VERSION);
  xg_json_unsigned(json, "trace_bytes", trace->bytes);
  xg_json_string(json, "trace_sha256", trace->sha256);
  xg_json_open_array(json, "objects");
  for (uint32_t number = 0; number < XG_OBJECTS; number++)
    if (symbols->objects[number])
      write_object(json, number, symbols->objects[number], called);
  xg_json_close_array(json);
  xg_json_close_object(json);
  xg_json_end(json);
}
